#pragma once

#include "engine/parallel/step.h"

/* The cells along one side of the finest grid: a power of two, with two to eight cells for each
 * vertex. */
static inline uint32_t layout_grid_side(uint64_t vertices) {
    enum { LEAST_BITS = 3, MOST_BITS = 13 };
    uint64_t bits = (uint64_t)(bits_for(vertices) + 2) / 2;
    return 1U << min_u64(max_u64(bits, LEAST_BITS), MOST_BITS);
}

/* `positions` has an x and a y for each vertex, from -1 to 1. */
DECLARE_STEP(force_atlas, Run *run, Matrix *simple, uint64_t iterations, uint64_t seed,
             float *positions);
