/* The table's insides, which jobs.c shares with retention.c. */
#pragma once

#include "daemon/service/jobs.h"

TAILQ_HEAD(JobList, JobRecord);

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

/* Of a job that has ended: what forgetting it would free. */
uint64_t bytes_kept_by(const JobRecord *job);

/* Forgets some results, for the sake of work that needs their memory. False if none gives way. */
bool jobs_reclaim(void *jobs);
