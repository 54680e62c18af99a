/* What a graph's past jobs have earned it. Any thread may call these.
 *
 * No job waits for a prefetch or a plan that only later jobs would profit from. A graph that keeps
 * being used earns a warmup instead: one of its jobs runs again in the background, with
 * `run->is_warmup` set, and leaves behind just what such a job reads. */
#pragma once

#include "engine/job/execute.h"

/* Of the versions of graphs that were used most lately. It holds no reference to them, and one that
 * it has forgotten only seems unused. */
typedef struct History History;

/* NULL if there is no memory. */
History *history_create(void);
void history_destroy(History *history);

typedef struct {
    /* Of one version, since a plan serves no other. */
    uint64_t jobs; /* Of any operation, since the last warmup. */
    uint64_t warmups;
    bool plans_at_once;

    /* These outlast patches, as the graph's place on a device does. */
    uint64_t uses;                     /* Jobs since the last warmup. */
    bool is_familiar[MAX_DEVICES + 1]; /* See usage_is_familiar. */
    uint64_t longest_walk; /* The most phases that the job's operation has taken on the graph. */
    /* 0, or the least Placement.fullness at which that operation has run out of memory. */
    double outgrown_fullness;
} Usage;

/* Of the job's first operand. */
Usage history_usage(History *history, const Job *job);

/* Whether the job's operation has run on that graph there, so that what it derives was built. */
static inline bool usage_is_familiar(const Usage *usage, const Device *device) {
    return usage->is_familiar[device->position - HOST_POSITION];
}

bool usage_earns_plan(Usage usage);

/* job_execute, which plans if the graph has earned it, and is counted. */
bool history_execute(History *history, Run *run, const Job *job, Outcome *outcome);

void history_note_warmup(History *history, const Graph *graph);

/* From now on the graph's jobs build their plans themselves. */
void history_ask_for_plans(History *history, const Graph *graph);

/* The job has run out of memory with its device to itself. */
void history_note_outgrown(History *history, const Job *job, double fullness);
