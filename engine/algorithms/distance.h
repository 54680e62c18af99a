/* What the files of `distance` share. */
#pragma once

#include "engine/algorithms/shared/direction.h"
#include "engine/algorithms/shared/visits.h"
#include "engine/cpu/support/parts.h"

/* A distance is the bits of an int64 or a double, as in sssp_steps.h. */
typedef struct {
    Matrix *weights; /* None is negative or NaN. Iso 1 to count hops. */
    EdgeDirection direction;
    Type type; /* Of a distance. */
} PathMetric;

/* Negative in either type. */
static inline uint64_t no_distance(Type type) {
    return scalar_cast(scalar_int64(-1), type).as.words[0];
}

/* The two ways to measure: from both ends on the host, and over the whole graph on a device. A path
 * adds `distance` and `path` to the result, if there is one. `distances` is on the host, and has an
 * item for each entry of `pairs`. */
bool path_from_both_ends(Run *run, const PathMetric *metric, uint32_t source, uint32_t target,
                         Result *result);
bool distances_from_both_ends(Run *run, const PathMetric *metric, const View *pairs,
                              uint64_t *distances);
bool path_over_whole_graph(Run *run, const PathMetric *metric, Ids *ids, uint32_t source,
                           uint32_t target, Result *result);
bool distances_over_whole_graph(Run *run, const PathMetric *metric, Ids *ids, const View *pairs,
                                uint64_t *distances);

/* About how many entries an SpMV reads in the time of one search from both ends. */
double pair_effort(const Matrix *graph, bool has_weights);

/* How far a visit is from one end. Of two ways that weigh the same, that of fewer hops is less. */
typedef struct {
    uint64_t distance;
    uint32_t hops;
    uint32_t visit;
} Reach;

/* Binary, with the least on top. */
typedef struct {
    Reach *items;
    uint64_t count;
    uint64_t capacity;
} ReachHeap;

/* One thread's searches, which reuse its memory. */
typedef struct {
    Run *run;
    Pacer pacer;
    View edges[SEARCH_ENDS]; /* Those that lead away from each end. */
    Visits visits;
    uint32_t meeting; /* A visit on a shortest path, or NO_INDEX. */
    uint32_t *path;
    uint64_t path_capacity;
    /* For weights alone. */
    Reach (*reaches)[SEARCH_ENDS]; /* By visit. */
    uint64_t reach_capacity;
    ReachHeap heaps[SEARCH_ENDS];
} PairSearch;

/* These start with the two ends as the only visits, each numbered as its end, and set `meeting`. */
bool meet_by_hops(PairSearch *search);
bool meet_by_weights(PairSearch *search);

/* An integer sum that overflows reads as negative, and stays so. */
static inline uint64_t add_distances(uint64_t a, uint64_t b, bool is_float) {
    if (!is_float) {
        const uint64_t overflowed = (uint64_t)1 << 63;
        return a >= overflowed - b ? overflowed : a + b;
    }
    union {
        uint64_t bits;
        double real;
    } sum = {a}, term = {b};
    sum.real += term.real;
    return sum.bits;
}
