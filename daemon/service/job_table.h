/* The table's insides, which jobs.c shares with retention.c. */
#pragma once

#include "daemon/service/jobs.h"

struct Jobs {
    Service *service;
    uint64_t max_kept_bytes;
    uint64_t serials;
    Reclaimer *reclaimer;

    /* Guards all below. Taken before the workers' lock, never after, and never held while memory
     * is charged. */
    pthread_mutex_t lock;
    void *by_id; /* A tsearch tree, which holds a reference to each job. */
    struct JobList unfinished;
    struct JobList kept; /* Newest first, like `unfinished`. */
    JobTally tally;
};

/* The caller holds the lock, and afterwards releases the table's reference. */
void jobs_unlist(Jobs *jobs, JobRecord *job);

/* retention.c */

/* Of a job whose document is written: what forgetting it would free. */
uint64_t bytes_kept_by(const JobRecord *job, const Result *result);

/* Both need the lock. */
void join_kept(Jobs *jobs, JobRecord *job, uint64_t bytes);
void leave_kept(Jobs *jobs, JobRecord *job);

/* A job that failed is kept with no claim on its team's quota, so older ones make way afterwards.
 */
void trim_to_quota(Jobs *jobs, const JobRecord *newest);

/* Forgets some results, for the sake of work that needs their memory. False if none gives way. */
bool jobs_reclaim(void *jobs);
