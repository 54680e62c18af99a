/* The algorithms, one to a file. */
#pragma once

#include "engine/algorithms/kernels.h"
#include "engine/job/result.h"

typedef struct {
    Matrix *matrix; /* Square, perhaps with no rows. */
    Ids *ids;       /* Of both its rows and its columns. */
    Type type;      /* The job's. */
    const AlgorithmOptions *options;
} Question;

typedef bool Algorithm(Run *run, const Question *question, Result *result);

Algorithm run_betweenness;
Algorithm run_bfs;
Algorithm run_clustering;
Algorithm run_components;
Algorithm run_core;
Algorithm run_jaccard;
Algorithm run_ktruss;
Algorithm run_label_propagation;
Algorithm run_pagerank;
Algorithm run_sssp;
Algorithm run_triangles;

enum { DEFAULT_LABEL_ITERATIONS = 10 };
