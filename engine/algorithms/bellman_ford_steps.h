#pragma once

#include "engine/parallel/step.h"

typedef struct {
    Matrix *weights; /* int64 or fp64. None is NaN. */
    bool is_part;    /* They are this run's OwnRows, from `first_vertex`. */
    uint32_t first_vertex;
    uint32_t source;
    uint8_t *reached;
    uint64_t *distances; /* The bits of an int64, or of a double if the weights are floats. */
    uint32_t *parents;
} SignedSearch;

/* On the host. After a cycle or an overflow the search has no distances. */
typedef struct {
    uint64_t reached;
    uint32_t on_cycle; /* A vertex on a negative cycle of `parents`, or NO_INDEX. */
    bool has_overflowed;
} SignedOutcome;

DECLARE_STEP(signed_paths, Run *run, const SignedSearch *search, SignedOutcome *outcome);
