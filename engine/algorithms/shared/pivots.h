/* What closeness and betweenness share: a search from every vertex, or from a sample of pivots. */
#pragma once

#include "engine/algorithms/shared/direction.h"

/* The rows for members `int64_t samples` and `int64_t seed`. */
#define PIVOT_PARAMETERS(type)                                                                     \
    PARAMETER(type, samples, PARAMETER_INTEGER,                                                    \
              "Estimates from this many sources. By default all, and n or more is exact.",         \
              AT_LEAST(1)),                                                                        \
        PARAMETER(type, seed, PARAMETER_INTEGER, "Chooses the same sources on every back end.",    \
                  DEFAULT(0))

uint32_t pivot_count(const Operand *graph, int64_t samples);

/* All vertices, shuffled so far that the first `count` are an even sample. For memory_free. */
uint32_t *choose_pivots(Run *run, uint32_t vertices, uint32_t count, uint64_t seed);

/* A followed_form in fp64. Fails if a weight is negative or NaN. */
Matrix *real_lengths_form(Run *run, Matrix *matrix, EdgeDirection direction);
