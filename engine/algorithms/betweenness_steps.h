#pragma once

#include "engine/parallel/step.h"

/* The scratch of one search, at most. */
enum { BRANDES_VERTEX_BYTES = 72, WEIGHTED_BRANDES_VERTEX_BYTES = 144 };

typedef struct {
    double bucket_width;
    double quantum; /* A power of two, whose multiples hold any distance exactly. */
    /* Lengths tie if they differ by no more than this share, and no more than `most_tolerance`. */
    double relative_tolerance;
    double most_tolerance;
} PathLengths;

typedef struct {
    Matrix *graph;
    const PathLengths
        *lengths;            /* NULL to count edges. Else the weights are fp64, and above zero. */
    const uint32_t *sources; /* On the host. */
    uint32_t source_count;
    bool by_edge;
} DependencySum;

/* The sum of Brandes' dependencies on the sources, for each vertex or each slot. A path count that
 * overflows leaves a score that is not finite. */
DECLARE_STEP(sum_dependencies, Run *run, const DependencySum *search, double *scores);
