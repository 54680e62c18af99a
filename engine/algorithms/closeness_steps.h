#pragma once

#include "engine/algorithms/shared/trees.h"
#include "engine/parallel/step.h"

/* Without weights, so many sources share a search. Its scratch is at most so much. */
enum { CLOSENESS_SOURCES_PER_SEARCH = 64, CLOSENESS_VERTEX_BYTES = 64 };

/* For each vertex, over the sources other than itself. A term is a distance, or 1 over that. */
enum { SOURCES_REACHING, SUM_OF_TERMS, TOTALS_PER_VERTEX };

typedef struct {
    Matrix *graph;
    bool is_weighted; /* Then the weights are fp64, and none is negative. */
    bool is_harmonic;
    double bucket_width;
    double shortest; /* Bounds on the distances above zero. */
    double longest;
} ClosenessSearch;

/* A distance that overflows leaves a total, and then a score, that is not finite. */
DECLARE_STEP(total_distances, Run *run, const ClosenessSearch *search, SearchSources sources,
             double *totals);
DECLARE_STEP(score_closeness, Run *run, const ClosenessSearch *search, SearchSources sample,
             const double *totals, double *scores);
