/* The table's insides, which jobs.c shares with retention.c and old_ids.c. */
#pragma once

#include "daemon/service/jobs.h"

struct Jobs {
    Service *service;
    uint64_t max_kept_bytes;
    uint64_t serials;

    /* Guards all below. Taken before the workers' lock, never after, and never held while memory
     * is charged. */
    pthread_mutex_t lock;
    void *by_id; /* A tsearch tree, which holds a reference to each job. */
    struct JobList unfinished;
    struct JobList kept; /* Newest first, like `unfinished`. */
    JobTally tally;
    uint64_t ordinary_count; /* On every tenant's ordinary shelf. */
    uint64_t ordinary_bytes;
};

/* The caller holds the lock, and afterwards releases the table's reference. */
void jobs_unlist(Jobs *jobs, JobRecord *job);

/* retention.c */

/* Of a job whose document is written: what forgetting it would free. */
uint64_t bytes_kept_by(const JobRecord *job, const Result *result);

/* Both need the lock. */
void join_kept(Jobs *jobs, JobRecord *job, uint64_t bytes);
void leave_kept(Jobs *jobs, JobRecord *job);

/* Forgets results until the rest are within the limits, now that this job has been published. */
void trim_after(Jobs *jobs, const JobRecord *newest);

/* old_ids.c */

/* Of the ids that the result alone holds. */
uint64_t own_ids_bytes(const Result *result);

/* Forgets the results that hold the oldest ids which no graph has any more, and spared ones last.
 * False if none gives way. */
bool forget_holders_of_old_ids(Jobs *jobs);
