/* The algorithms' fused steps: what algebra cannot say, or says many times more slowly.
 *
 * Unless a step says otherwise, its matrices are square and FORMAT_SPARSE with at least one row,
 * and its plain pointers are addresses on the run's device, with an item for each vertex. A step
 * may leave work queued on the stream. What both back ends must compute alike is in formulas.h. */
#pragma once

#include "engine/backend/backend.h"

enum { SEARCH_WIDTH = 64, UNREACHED_DEPTH = -1 };

/* Breadth-first searches that advance together. */
typedef struct {
    Matrix *forward;
    Matrix *backward;               /* Its transpose, or NULL to search forward only. */
    uint32_t sources[SEARCH_WIDTH]; /* Distinct. */
    uint32_t source_count;          /* At least 1. */
    int32_t max_depth;
    /* Results, with a row for each source. */
    uint8_t *reached;
    int32_t *depths; /* UNREACHED_DEPTH where not reached. */
} Search;

typedef struct {
    Matrix *weights; /* None is negative or NaN. */
    uint32_t source;
    double bucket_width; /* The narrowest range of distances that is worth a round of its own. */
    uint8_t *reached;
    uint64_t *distances; /* See distance_after. */
} PathSearch;

typedef struct {
    uint64_t count;
    uint64_t largest;
} ComponentSizes;

typedef struct {
    double dangling; /* The rank held by vertices that have no way out. */
    double residual; /* The L1 change from the previous ranks. */
} RankSums;

/* One PageRank update. The views are of dense vectors, in which an absent entry is zero. */
typedef struct {
    bool is_first; /* Start from equal ranks, and read neither `received` nor `previous`. */
    Type type;     /* Of `ranks` and `shares`. */
    double damping;
    View received; /* The sum of the shares that came along each vertex's edges. */
    View out_weights;
    View teleport;
    double teleport_scale; /* Makes `teleport` sum to 1. */
    const RankSums *previous;
    RankSums *sums;
    void *ranks;  /* Updated in place. */
    void *shares; /* Each rank divided by its vertex's out-weight. */
} RankUpdate;

typedef struct {
    View common;          /* The neighbours that a pair shares; no entry for none. */
    View simple;          /* Only its rows are read. */
    bool common_is_lower; /* `common` holds each pair once, below the diagonal. */
} Overlap;

/* Removing the edges that lie in too few triangles, and then those that this leaves with too few.
 * An edge is known by its slot in `support`. */
typedef struct {
    Matrix *simple;
    Matrix *support; /* The triangles of each edge below the diagonal that has any; int32. */
    int32_t least;
    int32_t *remaining; /* For each edge: its support at the end, below `least` if removed. */
} EdgePeeling;

struct GraphKernels {
    /* Both searches add the slots that they reach to *entries, which is on the host. */
    bool (*breadth_first)(Run *run, const Search *search, uint64_t *entries);
    bool (*shortest_paths)(Run *run, const PathSearch *search, uint64_t *entries);
    /* For each reached vertex, the smallest one a level above it with an edge to it. The source is
     * its own parent. */
    bool (*choose_parents)(Run *run, Matrix *edges, const int32_t *depths, uint32_t *parents);
    /* For each entry, whether it lies on a shortest path of the finished search. */
    bool (*mark_tight_edges)(Run *run, const PathSearch *search, bool *tight);

    /* Labels each vertex with the smallest one in its weak component. `sizes` is on the host. */
    bool (*label_components)(Run *run, Matrix *pattern, uint32_t *labels, ComponentSizes *sizes);
    /* Of a symmetric, loop-free pattern. */
    bool (*core_numbers)(Run *run, Matrix *simple, int32_t *cores);
    /* Of at most INT32_MAX edges. If it stops because should_recount, it clears *is_exact, which
     * is on the host, and the remaining support is only an upper bound. */
    bool (*peel_edges)(Run *run, const EdgePeeling *peeling, bool *is_exact);
    /* Gives each vertex the label with the most votes in its row, the smallest on a tie, or its
     * own if the row is empty. `votes` is int32, or iso for one vote an entry. NULL `labels` stand
     * for the vertices themselves. `changed` is on the host. */
    bool (*vote_labels)(Run *run, Matrix *votes, const uint32_t *labels, uint32_t *next,
                        bool *changed);
    /* Each vertex's sum of Brandes' dependencies on the `sources`, which are on the host. A path
     * count that overflows leaves a score that is not finite. */
    bool (*sum_dependencies)(Run *run, Matrix *pattern, const uint32_t *sources, uint32_t count,
                             double *scores);

    bool (*update_ranks)(Run *run, const RankUpdate *update);
    /* clustering_of each vertex. */
    bool (*clustering)(Run *run, const View *links, const View *simple, double *coefficients);
    /* jaccard_of each entry of `pairs`, which is compressed. */
    bool (*jaccard)(Run *run, Matrix *pairs, const Overlap *overlap, double *coefficients);
};

extern const GraphKernels CPU_GRAPH_KERNELS;

static inline const GraphKernels *graph_kernels(const Run *run) {
    return run->device->backend->graph;
}
