#pragma once

#include "engine/parallel/step.h"

enum { NO_LEVEL = -1, ALL_LEVELS = INT32_MAX };

typedef struct {
    Matrix *forward;
    Matrix *backward;    /* The transpose. */
    int32_t most_levels; /* With ALL_LEVELS it reports the job's progress. */
    int32_t *levels;     /* NO_LEVEL for a vertex that lies on a cycle, after one, or too deep. */
    /* Set by the step, on the host. */
    uint32_t placed;
    int32_t level_count;
} Levelling;

/* A vertex's level is the most edges on any path that ends there. */
DECLARE_STEP(assign_levels, Run *run, Levelling *levelling);

/* For each vertex with no level, the smallest such vertex with an edge to it. Else NO_INDEX. */
DECLARE_STEP(point_back, Run *run, const Levelling *levelling, uint32_t *before);
