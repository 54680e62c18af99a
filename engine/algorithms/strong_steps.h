#pragma once

#include "engine/parallel/step.h"

/* A vertex is open while its label is NO_INDEX. Closing it gives it some member of its component.
 */
typedef struct {
    Matrix *forward;
    Matrix *backward;
    uint32_t *labels;
} StrongSearch;

/* A walk with more phases takes a good part of what the host would over this many steps. */
static inline uint64_t worthwhile_phases(uint64_t steps) {
    enum { LEAST_PHASES = 64, STEPS_PER_PHASE = 2048 };
    return min_u64(LEAST_PHASES + steps / STEPS_PER_PHASE, INT32_MAX - 1);
}

/* Each vertex that has a topological level is alone. */
DECLARE_STEP(close_levelled, Run *run, const StrongSearch *search, const int32_t *levels);

/* Of a sample of the open vertices, one with many edges each way, or NO_INDEX. On the host. */
DECLARE_STEP(choose_pivot, Run *run, const StrongSearch *search, uint32_t *pivot);

typedef struct {
    uint32_t pivot;
    int32_t *from;
    int32_t *to;
    int32_t limit;
} PivotDepths;

/* Closes the pivot's component, unless either search went as far as the limit. */
DECLARE_STEP(close_around_pivot, Run *run, const StrongSearch *search, const PivotDepths *depths);

/* Spreads keys until few vertices are open, or until those prove to be deep. */
DECLARE_STEP(close_by_keys, Run *run, const StrongSearch *search);

/* Closes all that are left. */
DECLARE_STEP(close_on_host, Run *run, const StrongSearch *search);

DECLARE_STEP(relabel_by_smallest, Run *run, const StrongSearch *search);
