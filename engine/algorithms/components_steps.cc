#include <parallel/frontier.h>

extern "C" {
#include "engine/algorithms/components_steps.h"
#include "engine/base/clock.h"
}

namespace {

// Joins the ends of all edges, but for those that can be skipped.
struct RemainingEdges {
    struct State : WalkState {};

    Adjacency rows;
    Forest forest;
    const uint32_t *skipped; // A root whose tree's members skip their edges, or null.
    uint32_t vertices;

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        if (state.phases == 0) {
            uint32_t root = skipped ? *skipped : NO_INDEX;
            phase.sweep(vertices, [&](uint32_t vertex) {
                if (forest.parents[vertex] != root && rows.length(vertex) > 0) {
                    phase.send(vertex);
                }
            });
            return;
        }
        phase.expand(state.sent[NEXT], [&](const Share &share) {
            share.each([&](OutEdge edge) { forest.join(share.vertex, edge.to); });
        });
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        state.is_done = state.phases == 2;
    }
};

// In order, so that in a mesh a vertex's ancestors are already flat.
void flatten(Run *run, Forest forest, uint32_t vertices) {
    for_each_in_order(run, vertices, [=] DEVICE(uint64_t vertex) { forest.flatten(vertex); });
}

void join_first_edges(Run *run, Adjacency rows, uint32_t vertices, Forest forest) {
    for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        Span row = rows.of(vertex);
        forest.parents[vertex] =
            row.begin < row.end ? min_u64(vertex, rows.indices[row.begin]) : vertex;
    });
    flatten(run, forest, vertices);
    for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        Span row = rows.of(vertex);
        if (row.begin + 1 < row.end) {
            forest.join(vertex, rows.indices[row.begin + 1]);
        }
    });
    flatten(run, forest, vertices);
}

Array<uint32_t> guess_largest(Run *run, const uint32_t *labels, uint32_t vertices) {
    Array<uint32_t> guess(run, 1);
    uint32_t *label = guess.data();
    for_each(run, 1, [=] DEVICE(uint64_t) { *label = likely_commonest_label(labels, vertices); });
    return guess;
}

bool count_components(Run *run, const uint32_t *labels, uint32_t vertices,
                      const Array<uint32_t> &likely_member, ComponentSizes *sizes) {
    LabelCounts counts = count_labels(run, labels, vertices, likely_member.data());
    *sizes = {counts.distinct, counts.largest};
    return ok(run);
}

constexpr uint64_t NO_CLASS = UINT64_MAX; // Of a vertex whose component is known.

struct KeySpreading {
    struct State : WalkState {};

    const uint64_t *classes;
    uint64_t *keys; // A random half above a vertex.
    uint32_t *sent_in_phase;
    uint32_t vertices;
    uint64_t seed;

    DEVICE uint64_t own_key(uint32_t vertex) const {
        return scramble(seed + vertex) << 32 | vertex;
    }

    // If the vertex's own key falls meanwhile, it is sent again.
    template <class Phase>
    DEVICE void spread(const State &state, Phase &phase, const Share &share) const {
        uint64_t key = phase.load(keys + share.vertex);
        uint64_t own_class = classes[share.vertex];
        auto now = static_cast<uint32_t>(state.phases);
        auto known = share.fetch([&](OutEdge edge) { return phase.load(keys + edge.to); });
        share.each_where([&](OutEdge edge) { return key < known[edge]; },
                         [&](OutEdge edge) {
                             if (classes[edge.to] == own_class &&
                                 phase.fetch_min(keys + edge.to, key) > key &&
                                 phase.exchange(sent_in_phase + edge.to, now) != now) {
                                 phase.send(edge.to);
                             }
                         });
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        if (state.phases > 0) {
            phase.expand(state.frontier, [&](const Share &share) { spread(state, phase, share); });
            return;
        }
        phase.sweep(vertices, [&](uint32_t vertex) {
            bool is_open = classes[vertex] != NO_CLASS;
            keys[vertex] = is_open ? own_key(vertex) : 0;
            sent_in_phase[vertex] = 0;
            if (is_open) {
                phase.send(vertex);
            }
        });
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        state.frontier.take_from(state.sent[NEXT]);
        state.is_done = state.frontier.is_empty();
    }
};

Array<uint64_t> spread_keys(Run *run, Matrix *edges, const uint64_t *classes, uint64_t seed) {
    Array<uint64_t> keys(run, edges->rows);
    Array<uint32_t> sent_in_phase(run, edges->rows);
    Adjacency rows = adjacency_of(run, edges);
    QueueMemory memory(run, 2, edges);
    KeySpreading walk = {classes, keys.data(), sent_in_phase.data(), edges->rows, seed};
    KeySpreading::State state = {};
    state.frontier = memory.queue(0, rows);
    state.sent[NEXT] = memory.queue(1, rows);
    run_walk(WalkDriver(run, walk, size_of(edges)), state);
    return keys;
}

// One round. Gives the vertices of the components that it finds some member as their label, and
// returns how many others are left.
uint64_t split_classes(Run *run, Matrix *forward, Matrix *backward, uint64_t seed,
                       uint64_t *classes, uint32_t *labels) {
    Array<uint64_t> from_ancestors = spread_keys(run, forward, classes, seed);
    Array<uint64_t> from_descendants = spread_keys(run, backward, classes, seed);
    const uint64_t *ancestors = from_ancestors.data();
    const uint64_t *descendants = from_descendants.data();
    return sum_each(run, forward->rows, [=] DEVICE(uint64_t vertex) {
        if (classes[vertex] == NO_CLASS) {
            return false;
        }
        auto ancestor = static_cast<uint32_t>(ancestors[vertex]);
        auto descendant = static_cast<uint32_t>(descendants[vertex]);
        labels[vertex] = ancestor;
        classes[vertex] = ancestor == descendant ? NO_CLASS : uint64_t{ancestor} << 32 | descendant;
        return ancestor != descendant;
    });
}

void relabel_by_smallest(Run *run, uint32_t vertices, uint32_t *labels) {
    auto of_label = Array<uint32_t>::filled_with_byte(run, vertices, 0xff);
    uint32_t *smallest = of_label.data();
    for_each_in_order(run, vertices, [=] DEVICE(uint64_t vertex) {
        if (vertex < Atomics::load(smallest + labels[vertex])) {
            Atomics::fetch_min(smallest + labels[vertex], static_cast<uint32_t>(vertex));
        }
    });
    for_each(run, vertices,
             [=] DEVICE(uint64_t vertex) { labels[vertex] = smallest[labels[vertex]]; });
}

} // namespace

bool STEP(weak_components)(Run *run, Matrix *pattern, uint32_t *labels, ComponentSizes *sizes) {
    uint32_t vertices = pattern->rows;
    Adjacency rows = adjacency_of(run, pattern);
    Forest forest = {labels};
    QueueMemory memory(run, 1, pattern);
    run_note_kernel(run, "union_find");

    join_first_edges(run, rows, vertices, forest);
    Array<uint32_t> largest = guess_largest(run, labels, vertices);
    RemainingEdges walk = {rows, forest, pattern->symmetric ? largest.data() : nullptr, vertices};
    RemainingEdges::State state = {};
    state.sent[NEXT] = memory.queue(0, rows);
    run_walk(WalkDriver(run, walk, size_of(pattern)), state);
    flatten(run, forest, vertices);
    return count_components(run, labels, vertices, largest, sizes);
}

bool STEP(strong_components)(Run *run, Matrix *forward, Matrix *backward, uint32_t *labels,
                             ComponentSizes *sizes) {
    uint32_t vertices = forward->rows;
    auto classes = Array<uint64_t>::zeroed(run, vertices);
    run_note_kernel(run, "key_spreading");
    // The answer does not depend on the keys, and no graph can be made to be slow for unknown ones.
    auto seed = static_cast<uint64_t>(clock_ms() * 1e6);
    for (uint64_t left = vertices; left > 0 && run_continues(run);) {
        seed = scramble(seed);
        left = split_classes(run, forward, backward, seed, classes.data(), labels);
        run_progress_outer(run, 1 - static_cast<double>(left) / vertices);
    }
    relabel_by_smallest(run, vertices, labels);
    return count_components(run, labels, vertices, guess_largest(run, labels, vertices), sizes);
}
