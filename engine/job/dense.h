/* A result as a plain array on the host, row after row. */
#pragma once

#include "engine/call/result.h"

typedef struct {
    void *values; /* For memory_free. */
    Type type;
    uint64_t count;
} Dense;

/* Fills the gaps where the result was computed, and copies it out in one piece. A `fill` of
 * TYPE_AUTO stands for the result's own. */
bool result_to_dense(Run *run, const Graph *whole, Scalar fill, Dense *dense);
