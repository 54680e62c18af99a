#pragma once

#include "engine/algorithms/shared/trees.h"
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
    /* NULL to count edges. Else the weights are fp64, and above zero. */
    const PathLengths *lengths;
    SearchSources sources;
    bool by_edge;
} DependencySum;

/* The sum of Brandes' dependencies on the sources, for each vertex or each slot. */
DECLARE_STEP(sum_dependencies, Run *run, const DependencySum *search, double *scores);
