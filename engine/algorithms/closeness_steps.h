#pragma once

#include "engine/parallel/step.h"

/* Without weights, so many sources share a search. Its scratch is at most so much. */
enum { CLOSENESS_SOURCES_PER_SEARCH = 64, CLOSENESS_VERTEX_BYTES = 64 };

typedef struct {
    Matrix *graph;
    bool is_weighted; /* Then the weights are fp64, and none is negative. */
    double bucket_width;
    bool is_harmonic;
    const uint32_t *sources; /* On the host, and distinct. */
    uint32_t source_count;
} ClosenessSearch;

/* A distance that overflows leaves a score that is not finite. */
DECLARE_STEP(score_closeness, Run *run, const ClosenessSearch *search, double *scores);
