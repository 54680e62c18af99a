/* The graph algorithms, in the order that clients offer them. Each record is in NAME.c. */
#pragma once

#include "engine/call/operation.h"

#define ALGORITHM_LIST(X)                                                                          \
    X(OP_PAGERANK)                                                                                 \
    X(OP_EIGENVECTOR)                                                                              \
    X(OP_KATZ)                                                                                     \
    X(OP_HITS)                                                                                     \
    X(OP_CLOSENESS)                                                                                \
    X(OP_BETWEENNESS)                                                                              \
    X(OP_BFS)                                                                                      \
    X(OP_SSSP)                                                                                     \
    X(OP_DISTANCE)                                                                                 \
    X(OP_PATHS)                                                                                    \
    X(OP_CYCLES)                                                                                   \
    X(OP_TOPOLOGICAL)                                                                              \
    X(OP_SPANNING_FOREST)                                                                          \
    X(OP_RANDOM_WALKS)                                                                             \
    X(OP_SAMPLE)                                                                                   \
    X(OP_COMPONENTS)                                                                               \
    X(OP_LEIDEN)                                                                                   \
    X(OP_MODULARITY)                                                                               \
    X(OP_LABEL_PROPAGATION)                                                                        \
    X(OP_LAYOUT)                                                                                   \
    X(OP_SUBGRAPH)                                                                                 \
    X(OP_DEGREE)                                                                                   \
    X(OP_CORE)                                                                                     \
    X(OP_TRIANGLES)                                                                                \
    X(OP_CLUSTERING)                                                                               \
    X(OP_KTRUSS)                                                                                   \
    X(OP_SIMILARITY)                                                                               \
    X(OP_JACCARD)

#define DECLARE_ALGORITHM(record) extern const Operation record;
ALGORITHM_LIST(DECLARE_ALGORITHM)
#undef DECLARE_ALGORITHM
