#include <parallel/sorting.h>

#include <algorithm>

#include "engine/algorithms/shared/lowering.h"

extern "C" {
#include "engine/algorithms/spanning_forest_steps.h"
}

namespace {

// Edges are preferred by weight, and then by slot, so no two tie.
struct EdgeRank {
    uint64_t weight;
    uint64_t slot;

    HOST_DEVICE bool operator<(const EdgeRank &other) const {
        return weight < other.weight || (weight == other.weight && slot < other.slot);
    }
};

constexpr EdgeRank PAST_ALL_EDGES = {UINT64_MAX, UINT64_MAX};

struct RankedEdges {
    View view;
    bool is_symmetric;
    bool ascending;

    DEVICE EdgeRank rank(uint64_t slot) const {
        return {scalar_sort_key(view_value(&view, slot), ascending), slot};
    }

    DEVICE bool counts(uint32_t row, uint32_t col) const {
        return is_symmetric ? row < col : row != col;
    }
};

// An edge between two trees, which are named by their roots.
struct alignas(8) TreeLink {
    uint32_t ends[2];
    EdgeRank rank;
};

// Between rounds, each vertex's parent is its root.
struct Growth {
    Forest forest;
    uint32_t vertices;
    uint64_t *best_weights; // Of each root's links.
    uint64_t *best_slots;
    bool *chosen;
};

// The rank below which about `wanted` of the `edges` lie, going by a sample.
EdgeRank estimate_rank(Run *run, RankedEdges ranked, uint64_t wanted, uint64_t edges) {
    constexpr uint64_t SAMPLES = 1024;
    Array<EdgeRank> on_device(run, SAMPLES);
    EdgeRank *ranks = on_device.data();
    for_each(run, SAMPLES, [=] DEVICE(uint64_t i) {
        uint64_t slot = scramble(i) % ranked.view.slots;
        uint32_t row = view_position_holding(&ranked.view, slot);
        uint32_t col = ranked.view.indices[slot];
        bool is_mirror = ranked.is_symmetric && col < row;
        ranks[i] = ranked.rank(is_mirror ? view_find(&ranked.view, col, row) : slot);
    });
    EdgeRank sample[SAMPLES] = {};
    if (ok(run)) {
        copy_to_host(run, sample, ranks, sizeof sample);
    }
    EdgeRank *quantile = sample + wanted * SAMPLES / edges;
    std::nth_element(sample, quantile, sample + SAMPLES);
    return *quantile;
}

// The edges of a rank below `limit` that join two trees.
Array<TreeLink> list_links(Run *run, Matrix *weights, RankedEdges ranked, const uint32_t *roots,
                           EdgeRank limit) {
    Array<bool> flags(run, weights->entries);
    bool *is_link = flags.data();
    bool takes_all = !(limit < PAST_ALL_EDGES);
    for_each_entry(run, weights, [=] DEVICE(uint32_t row, uint32_t col, uint64_t slot) {
        is_link[slot] = ranked.counts(row, col) && (takes_all || ranked.rank(slot) < limit) &&
                        roots[row] != roots[col];
    });
    Marks marks = mark(run, weights->entries, [=] DEVICE(uint64_t slot) { return is_link[slot]; });
    Array<TreeLink> links(run, marks.total);
    TreeLink *out = links.data();
    for_each_marked(run, marks,
                    [=] DEVICE(uint64_t slot, uint64_t place) { out[place].rank.slot = slot; });
    // Apart, since few slots are marked: a GPU's lanes would mostly idle through the searches.
    for_each(run, marks.total, [=] DEVICE(uint64_t place) {
        uint64_t slot = out[place].rank.slot;
        uint32_t row = view_position_holding(&ranked.view, slot);
        out[place] = {{roots[row], roots[ranked.view.indices[slot]]}, ranked.rank(slot)};
    });
    return links;
}

// One of Boruvka's rounds: each tree takes its best link.
void join_trees(Run *run, Growth growth, const TreeLink *links, uint64_t count) {
    fill_bytes(run, growth.best_weights, 0xff, growth.vertices * sizeof(uint64_t));
    fill_bytes(run, growth.best_slots, 0xff, growth.vertices * sizeof(uint64_t));
    for_each(run, count, [=] DEVICE(uint64_t i) {
        TreeLink link = links[i];
        for (uint32_t root : link.ends) {
            lower_to(growth.best_weights + root, link.rank.weight);
        }
    });
    for_each(run, count, [=] DEVICE(uint64_t i) {
        TreeLink link = links[i];
        for (uint32_t root : link.ends) {
            if (link.rank.weight == growth.best_weights[root]) {
                lower_to(growth.best_slots + root, link.rank.slot);
            }
        }
    });
    for_each(run, count, [=] DEVICE(uint64_t i) {
        TreeLink link = links[i];
        uint64_t slot = link.rank.slot;
        if (slot == growth.best_slots[link.ends[0]] || slot == growth.best_slots[link.ends[1]]) {
            growth.chosen[slot] = true;
            growth.forest.join(link.ends[0], link.ends[1]);
        }
    });
    for_each_in_order(run, growth.vertices,
                      [=] DEVICE(uint64_t vertex) { growth.forest.flatten(vertex); });
}

Array<TreeLink> drop_inner_links(Run *run, const uint32_t *roots, const TreeLink *links,
                                 uint64_t count) {
    Marks outer = mark(run, count, [=] DEVICE(uint64_t i) {
        return roots[links[i].ends[0]] != roots[links[i].ends[1]];
    });
    Array<TreeLink> kept(run, outer.total);
    TreeLink *out = kept.data();
    for_each_marked(run, outer, [=] DEVICE(uint64_t i, uint64_t place) {
        TreeLink link = links[i];
        out[place] = {{roots[link.ends[0]], roots[link.ends[1]]}, link.rank};
    });
    return kept;
}

// Each round halves the trees that have links, at least. It reports half of the job's progress.
void grow(Run *run, Growth growth, Array<TreeLink> links, double progress) {
    double share = 0.5;
    while (links.size() > 0 && run_continues(run)) {
        share /= 2;
        join_trees(run, growth, links.data(), links.size());
        links = drop_inner_links(run, growth.forest.parents, links.data(), links.size());
        run_progress_outer(run, progress += share);
    }
}

} // namespace

bool STEP(choose_forest)(Run *run, Matrix *weights, bool maximum, bool *chosen) {
    constexpr uint64_t FIRST_EDGES_PER_VERTEX = 2;
    uint32_t vertices = weights->rows;
    RankedEdges ranked = {view_of(run, weights, READ_ENTRIES), weights->symmetric, !maximum};
    Array<uint32_t> parents(run, vertices);
    Array<uint64_t> best_weights(run, vertices);
    Array<uint64_t> best_slots(run, vertices);
    uint32_t *roots = parents.data();
    Growth growth = {{roots}, vertices, best_weights.data(), best_slots.data(), chosen};
    run_note_kernel(run, "boruvka");
    fill_bytes(run, chosen, false, weights->entries);
    for_each(run, vertices, [=] DEVICE(uint64_t vertex) { roots[vertex] = vertex; });

    uint64_t edges = weights->symmetric ? weights->entries / 2 : weights->entries;
    uint64_t first_edges = FIRST_EDGES_PER_VERTEX * vertices;
    if (edges > 2 * first_edges) {
        EdgeRank limit = estimate_rank(run, ranked, first_edges, edges);
        grow(run, growth, list_links(run, weights, ranked, roots, limit), 0);
    }
    grow(run, growth, list_links(run, weights, ranked, roots, PAST_ALL_EDGES), 0.5);
    return ok(run);
}
