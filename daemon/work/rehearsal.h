/* Prefetching and planning in the background, by running a job again for nobody.
 * engine/job/usage.h says what earns that. */
#pragma once

#include "daemon/work/lanes.h"
#include "proto/request/request.h"

typedef struct Rehearsal Rehearsal;

/* Rehearsals run one at a time on each device. A zeroed one with its `lanes` set is ready. */
typedef struct {
    Lanes *lanes;
    RunControl control;
    bool is_under_way[MAX_DEVICES]; /* Atomic. */
} Rehearsals;

/* Of a job that has just succeeded where it was placed. NULL if it has earned none, or if the
 * device has one already; a later job will then earn it again. */
Rehearsal *rehearsal_earned(Rehearsals *rehearsals, Engine *engine, const Job *job,
                            const Placement *placement, bool missed_plan);

/* Queues it, and takes over the request that the job points into. */
void rehearsal_start(Rehearsal *rehearsal, Request *request);

void rehearsals_cancel(Rehearsals *rehearsals);
bool rehearsals_are_over(const Rehearsals *rehearsals);
