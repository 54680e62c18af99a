/* A depth-first search that lists the simple paths between two vertices, or the cycles through one.
 * It is for one thread, on the host. */
#pragma once

#include "engine/algorithms/listing/path_list.h"
#include "engine/cpu/support/parts.h"

/* Sparse patterns on the host. */
typedef struct {
    View forward;
    View backward;
    bool is_undirected; /* Then a cycle is listed one way round, and an edge is no cycle. */
} SearchedGraph;

typedef struct {
    uint32_t source;
    uint32_t target; /* The source again for cycles, which are listed without that last vertex. */
    Span lengths;    /* Of the paths to list, in edges. */
    /* Only the vertices with fewer edges than the source, or as many and a smaller index, are
     * entered. Each cycle is then found from one source, and no hub is read for a small vertex. */
    bool stays_below_source;
} PathQuery;

typedef struct PathStop PathStop;

typedef struct {
    const SearchedGraph *graph;
    Pacer pacer;
    /* No path that was too long for a query so far has fewer edges than this. */
    uint64_t next_length;

    PathQuery query;
    uint32_t *barriers;
    uint32_t unmarked_barrier;
    uint32_t *marked; /* The vertices that have a barrier of their own. */
    uint32_t marked_count;
    uint32_t *queue;
    uint64_t raises;
    uint32_t *path;
    PathStop *stops; /* One for each vertex of the path. */
    uint32_t depth;
} PathSearcher;

/* For queries whose paths have up to `most_edges`. */
bool path_searcher_begin(Run *host, PathSearcher *searcher, const SearchedGraph *graph,
                         uint64_t most_edges);
void path_searcher_free(PathSearcher *searcher);

/* Adds the query's paths in the order of their vertices. Returns false if the run has failed or the
 * list has overflowed. */
bool search_paths(PathSearcher *searcher, PathQuery query, PathList *list);
