/* Prefetching and planning in the background, by running a job again for nobody.
 * engine/schedule/usage.h says what earns that. */
#pragma once

#include "daemon/work/workers.h"
#include "proto/request/request.h"

typedef struct Warmup Warmup;

/* Warmups run one at a time on each device. A zeroed one with the first two set is ready. */
typedef struct {
    Workers *workers;
    double most_ms; /* No warmup gets longer, whatever its size. */
    RunControl control;
    bool is_under_way[MAX_DEVICES]; /* Atomic. */
} Warmups;

/* Of a job that has just succeeded where it was placed. NULL if it has earned none, or if the
 * device has one already; a later job will then earn it again. */
Warmup *warmup_earned(Warmups *warmups, Engine *engine, const Job *job, const Placement *placement,
                      bool missed_plan);

/* Queues it, and takes over the request that the job points into. */
void warmup_start(Warmup *warmup, Request *request);

void warmups_cancel(Warmups *warmups);
bool warmups_are_over(const Warmups *warmups);
