/* A vector result as a plain array on the host. */
#pragma once

#include "engine/job/result.h"

typedef struct {
    void *values; /* For memory_free. */
    Type type;
    uint64_t count;
} Dense;

/* Fills the gaps where the vector was computed, and copies it out in one piece. A `fill` of
 * TYPE_AUTO stands for the vector's own. */
bool vector_to_dense(Run *run, const Graph *vector, Scalar fill, Dense *dense);
