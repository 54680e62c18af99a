/* Running one piece of work as a rank on each of a run's streams, which share a back end. */
#pragma once

#include "engine/comm/comm.h"

typedef struct {
    int count;          /* 0 if the job ran on one device. */
    bool are_processes; /* Of a cluster. Each rank's `device` is then among its process's own. */
    RankAccount ranks[MAX_DEVICES];
    const char *collectives;
    char fallback[FALLBACK_BYTES];
} TeamReport;

/* Fails through the run. */
typedef void RankWork(Run *run, void *context);

/* The run itself is the first rank, and each other has a thread while the work lasts. The run takes
 * on the kernels' names of all, and the timings of the rank that took longest to get ready. */
bool team_run(Run *run, RankWork *work, void *context, TeamReport *report);
