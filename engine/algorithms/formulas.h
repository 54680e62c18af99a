/* The arithmetic and the decisions within the fused steps, compiled by both back ends. */
#pragma once

#include <math.h>

#include "engine/algorithms/kernels.h"

/* An absent entry is zero. `type` is the vector's: a loop that passes a constant has no switch. */
PORTABLE double number_at(Type type, const View *dense, uint32_t vertex) {
    Scalar value = dense->values ? scalar_load(type, dense->values, vertex) : dense->iso_value;
    value.type = type;
    return view_present(dense, vertex) ? scalar_to_double(value) : 0;
}

/* `links` counts the ordered pairs of a vertex's neighbours that an edge joins. */
PORTABLE double clustering_of(const View *links, const View *simple, uint32_t vertex) {
    double degree = (double)view_row_length(simple, vertex);
    return degree < 2 ? 0 : number_at(links->type, links, vertex) / (degree * (degree - 1));
}

PORTABLE double jaccard_of(const Overlap *overlap, uint32_t u, uint32_t v) {
    bool swapped = overlap->common_is_lower && u < v;
    uint64_t slot = view_find(&overlap->common, swapped ? v : u, swapped ? u : v);
    if (slot == NO_SLOT) {
        return 0;
    }
    double common = scalar_to_double(view_value(&overlap->common, slot));
    double degrees =
        (double)(view_row_length(&overlap->simple, u) + view_row_length(&overlap->simple, v));
    return common / (degrees - common);
}

/* Stores a rank or a share, and returns it as it was rounded. */
PORTABLE double store_real(Type type, void *values, uint32_t vertex, double value) {
    if (type == TYPE_FP32) {
        return ((float *)values)[vertex] = (float)value;
    }
    return ((double *)values)[vertex] = value;
}

/* The rank that each unit of `teleport` receives: the undamped part, and the dangling rank. */
PORTABLE double teleported_rank(const RankUpdate *update) {
    double dangling = update->is_first ? 0 : update->previous->dangling;
    return (1 - update->damping + update->damping * dangling) * update->teleport_scale;
}

/* What a vertex's update reads. The first reads only `out_weight`. */
typedef struct {
    double out_weight;
    double rank;
    double teleport;
    double received;
} RankInputs;

PORTABLE void update_rank(const RankUpdate *update, double teleported, uint32_t vertex,
                          RankInputs inputs, RankSums *sums) {
    double rank = update->is_first
                      ? 1.0 / update->out_weights.cols
                      : teleported * inputs.teleport + update->damping * inputs.received;
    bool is_dangling = !(inputs.out_weight > 0);
    rank = store_real(update->type, update->ranks, vertex, rank);
    store_real(update->type, update->shares, vertex, is_dangling ? 0 : rank / inputs.out_weight);
    sums->dangling += is_dangling ? rank : 0;
    sums->residual += fabs(rank - inputs.rank);
}

/* A pull visits every vertex and may read every unexplored edge, but mostly stops early. It is
 * taken to be this many times cheaper than that. */
enum { PULL_ADVANTAGE = 10 };

/* The edge counts are of one search. Several that advance together share the cost of a pull but
 * seldom let it stop early, so they pass the whole graph as unexplored. */
PORTABLE bool should_pull(uint64_t frontier_edges, uint64_t unexplored_edges, uint32_t vertices) {
    return frontier_edges * PULL_ADVANTAGE > unexplored_edges + vertices;
}

/* A distance is the bits of an int64, or of a double if the weights are floats. Neither is ever
 * negative, so both order as unsigned integers. An integer sum stops at OVERFLOWED_DISTANCE. */
#define UNREACHED_DISTANCE UINT64_MAX
#define OVERFLOWED_DISTANCE ((uint64_t)1 << 63)

PORTABLE uint64_t distance_after(uint64_t distance, Scalar weight) {
    if (!type_is_float(weight.type)) {
        return min_u64(distance + (uint64_t)scalar_to_int64(weight), OVERFLOWED_DISTANCE);
    }
    double sum = 0;
    memcpy(&sum, &distance, sizeof sum);
    sum += scalar_to_double(weight);
    memcpy(&distance, &sum, sizeof sum);
    return distance;
}

PORTABLE bool edge_is_tight(const View *weights, const uint64_t *distances, uint32_t from,
                            uint64_t slot) {
    return distances[from] != UNREACHED_DISTANCE &&
           distance_after(distances[from], view_value(weights, slot)) ==
               distances[weights->indices[slot]];
}

/* The greatest distance in the bucket that starts at `start`. */
PORTABLE uint64_t bucket_limit(Type weight_type, uint64_t start, double width) {
    Type type = type_is_float(weight_type) ? TYPE_FP64 : TYPE_INT64;
    return distance_after(start, scalar_cast(scalar_fp64(width), type));
}

/* A narrow bucket wastes a pass over the waiting vertices, and a wide one relaxes edges again and
 * again. The width is steered so that a bucket relaxes from 1 to this many edges for each vertex
 * that waits. */
enum { MOST_EDGES_PER_WAITING_VERTEX = 16 };

PORTABLE double next_bucket_width(double width, double narrowest, uint64_t relaxed,
                                  uint64_t waiting) {
    if (relaxed < waiting) {
        return width * 2;
    }
    return relaxed > waiting * MOST_EDGES_PER_WAITING_VERTEX ? fmax(width / 2, narrowest) : width;
}

/* Removing an edge probes each neighbour of one of its ends. Counting the other edges' triangles
 * afresh is quicker once the probes so far are this many for each edge, or a round removes this
 * part of the edges. */
enum { MOST_PROBES_PER_EDGE = 16, RECOUNT_AT_ONE_IN = 3 };

PORTABLE bool should_recount(uint64_t probes, uint64_t in_round, uint64_t edges) {
    return probes > edges * MOST_PROBES_PER_EDGE || in_round * RECOUNT_AT_ONE_IN > edges;
}

/* `near` has the shorter row. */
typedef struct {
    uint32_t near;
    uint32_t far;
} Ends;

PORTABLE Ends ends_of(const View *simple, uint32_t u, uint32_t v) {
    bool u_is_near = view_row_length(simple, u) <= view_row_length(simple, v);
    Ends ends = {u_is_near ? u : v, u_is_near ? v : u};
    return ends;
}

PORTABLE uint32_t edge_between(const View *lower, uint32_t u, uint32_t v) {
    Span row = view_stored_row(lower, u > v ? u : v);
    return (uint32_t)view_find_in(lower, row, u > v ? v : u); /* NO_SLOT becomes NO_INDEX. */
}

#define NOT_REMOVED UINT32_MAX

typedef struct {
    uint32_t edges[2]; /* NO_INDEX for none. */
} Sides;

/* The edges that lose the triangle on `apex`, a neighbour of the near end, when `edge` is removed
 * in `round`. Of two sides that go in one round, the smaller tells the third. */
PORTABLE Sides weakened_sides(const View *lower, const uint32_t *removed_in, uint32_t round,
                              uint32_t edge, Ends ends, uint32_t apex) {
    Sides sides = {{NO_INDEX, NO_INDEX}};
    uint32_t far = edge_between(lower, ends.far, apex);
    if (far == NO_INDEX || removed_in[far] < round) {
        return sides;
    }
    uint32_t near = edge_between(lower, ends.near, apex);
    if (removed_in[near] > round && (removed_in[far] > round || edge < far)) {
        sides.edges[0] = near;
    }
    if (removed_in[far] > round &&
        (removed_in[near] > round || (removed_in[near] == round && edge < near))) {
        sides.edges[1] = far;
    }
    return sides;
}

/* Orders the labels in a vote: the greatest key wins, and every key is above zero. */
PORTABLE uint64_t ballot_key(uint32_t label, uint32_t votes) {
    return (uint64_t)votes << 32 | (uint32_t)~label;
}

PORTABLE uint32_t ballot_label(uint64_t key) {
    return ~(uint32_t)key;
}

PORTABLE uint32_t label_of(const uint32_t *labels, uint32_t vertex) {
    return labels ? labels[vertex] : vertex;
}

PORTABLE uint32_t votes_at(const View *votes, uint64_t slot) {
    return votes->values ? ((const uint32_t *)votes->values)[slot] : 1;
}

/* Whether each row's labels are distinct and have one vote each, so that the first one wins. */
PORTABLE bool all_votes_tie(const View *votes, const uint32_t *labels) {
    return !labels && !votes->values;
}

/* Where the search for a label starts, in an open-addressing table of this many cells. */
PORTABLE uint32_t label_cell(uint32_t label, uint32_t cells) {
    return (uint32_t)(((uint64_t)(label * 0x9e3779b1U) * cells) >> 32);
}

/* What Brandes' method keeps for one vertex and one source. */
typedef struct {
    double paths;  /* The shortest paths from the source. */
    double onward; /* The sum of credit_per_path over the vertices that those paths go on to. */
} PathCounts;

PORTABLE double credit_per_path(PathCounts counts) {
    return 1 / counts.paths + counts.onward;
}

PORTABLE double dependency_of(PathCounts counts) {
    return counts.paths * counts.onward;
}
