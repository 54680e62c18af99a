/* The trees that hang from an undirected graph, each folded into the vertex that it hangs from. All
 * paths out of a tree pass through that root, so one search from there stands for the whole tree. A
 * component that is itself a tree folds into one of its vertices. Everything here is on the host.
 */
#pragma once

#include "engine/matrix/view.h"

/* Distinct vertices to search from. The first `with_trees` stand for more than themselves. */
typedef struct {
    uint32_t *vertices;
    uint32_t count;
    uint32_t *tree_sizes; /* For each of those. */
    uint32_t with_trees;
} SearchSources;

typedef struct {
    uint32_t parent;    /* NO_INDEX for a root. */
    uint32_t size;      /* Itself, and all that are folded into it. */
    uint32_t component; /* The smallest vertex there. */
    uint32_t component_size;
    uint64_t slot; /* Of the edge to its parent. */
} TreeVertex;

typedef struct {
    View graph;
    bool owns_graph; /* Its arrays are copies. Otherwise they last as long as the matrix. */
    TreeVertex *vertices;
    uint32_t *folded; /* All but the roots, each before its parent. */
    uint32_t folded_count;
    SearchSources roots;
} Trees;

/* Of a symmetric sparse matrix that has entries. `trees` starts as zeros. */
bool fold_trees(Run *run, Matrix *graph, Trees *trees);
void trees_free(Trees *trees);
