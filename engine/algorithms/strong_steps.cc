#include <parallel/frontier.h>

#include "engine/algorithms/shared/lists.h"
#include "engine/algorithms/shared/lowering.h"

extern "C" {
#include "engine/algorithms/bfs_steps.h"
#include "engine/algorithms/strong_steps.h"
#include "engine/algorithms/tarjan.h"
#include "engine/algorithms/topological_steps.h"
#include "engine/base/clock.h"
#include "engine/device/memory.h"
}

namespace {

constexpr uint64_t NO_CLASS = UINT64_MAX; // Of a vertex whose component is known.

struct KeySpreading {
    struct State : WalkState {};

    const uint64_t *classes;
    uint64_t *keys; // A random half above a vertex.
    uint32_t *sent_in_phase;
    uint32_t vertices;
    uint64_t seed;
    uint64_t most_phases;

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
        state.is_done = state.frontier.is_empty() || state.phases == most_phases;
    }
};

// Returns whether the keys have settled.
bool spread_keys(Run *run, Matrix *edges, KeySpreading walk) {
    Adjacency rows = adjacency_of(run, edges);
    QueueMemory memory(run, 2, edges);
    KeySpreading::State state = {};
    state.frontier = memory.queue(0, rows);
    state.sent[NEXT] = memory.queue(1, rows);
    return run_walk(WalkDriver(run, walk, size_of(edges)), state) && state.frontier.is_empty();
}

// One round. Returns the open vertices and their edges that are left, or 0 if it has given up.
uint64_t split_classes(Run *run, const StrongSearch &search, uint64_t seed, uint64_t size,
                       uint64_t *classes) {
    uint32_t vertices = search.forward->rows;
    Array<uint64_t> from_ancestors(run, vertices);
    Array<uint64_t> from_descendants(run, vertices);
    Array<uint32_t> sent_in_phase(run, vertices);
    uint64_t *ancestors = from_ancestors.data();
    uint64_t *descendants = from_descendants.data();
    KeySpreading down = {classes,  ancestors, sent_in_phase.data(),
                         vertices, seed,      worthwhile_phases(size)};
    KeySpreading up = down;
    up.keys = descendants;
    if (!spread_keys(run, search.forward, down) || !spread_keys(run, search.backward, up)) {
        return 0;
    }
    Adjacency rows = adjacency_of(run, search.forward);
    uint32_t *labels = search.labels;
    return sum_each(run, vertices, [=] DEVICE(uint64_t vertex) -> uint64_t {
        if (classes[vertex] == NO_CLASS) {
            return 0;
        }
        auto ancestor = static_cast<uint32_t>(ancestors[vertex]);
        auto descendant = static_cast<uint32_t>(descendants[vertex]);
        if (ancestor == descendant) {
            labels[vertex] = ancestor;
            classes[vertex] = NO_CLASS;
            return 0;
        }
        classes[vertex] = uint64_t{ancestor} << 32 | descendant;
        return uint64_t{1} + rows.length(vertex);
    });
}

// The open vertices, numbered afresh. An edge to any other leads to NO_INDEX.
struct OpenGraph {
    Array<uint32_t> vertices;
    Lists rows;
    Array<uint32_t> targets;
};

OpenGraph copy_open_graph(Run *run, const StrongSearch &search, const Marks &open) {
    Adjacency rows = adjacency_of(run, search.forward);
    MarkView numbers = open.view();
    OpenGraph graph = {};
    graph.vertices = Array<uint32_t>(run, open.total);
    uint32_t *vertices = graph.vertices.data();
    for_each_marked(run, open,
                    [=] DEVICE(uint64_t vertex, uint64_t number) { vertices[number] = vertex; });
    graph.rows = lay_out_lists(
        run, open.total, [=] DEVICE(uint64_t number) { return rows.length(vertices[number]); });
    graph.targets = Array<uint32_t>(run, graph.rows.total);
    uint32_t *targets = graph.targets.data();
    for_each_in_lists(run, graph.rows, [=] DEVICE(uint64_t number, uint64_t place, uint64_t out) {
        uint32_t to = rows.indices[rows.of(vertices[number]).begin + place];
        targets[out] = numbers.has(to) ? numbers.before(to) : NO_INDEX;
    });
    return graph;
}

template <class T> T *copy_out(Run *run, const Array<T> &array) {
    return ok(run) ? static_cast<T *>(buffer_copy_out(run, array.buffer())) : nullptr;
}

} // namespace

bool STEP(close_levelled)(Run *run, const StrongSearch *search, const int32_t *levels) {
    uint32_t *labels = search->labels;
    return for_each(run, search->forward->rows, [=] DEVICE(uint64_t vertex) {
        if (levels[vertex] != NO_LEVEL) {
            labels[vertex] = vertex;
        }
    });
}

bool STEP(choose_pivot)(Run *run, const StrongSearch *search, uint32_t *pivot) {
    constexpr uint64_t SAMPLES = 4096;
    Adjacency forward = adjacency_of(run, search->forward);
    Adjacency backward = adjacency_of(run, search->backward);
    const uint32_t *labels = search->labels;
    uint32_t vertices = search->forward->rows;
    auto best_key = Array<uint64_t>::filled_with_byte(run, 1, 0xff);
    uint64_t *best = best_key.data();
    for_each(run, min_u64(SAMPLES, vertices), [=] DEVICE(uint64_t i) {
        auto vertex = static_cast<uint32_t>(vertices <= SAMPLES ? i : scramble(i) % vertices);
        if (labels[vertex] == NO_INDEX) {
            uint64_t degree = min_u64(forward.length(vertex), backward.length(vertex));
            Atomics::fetch_min(best, ~degree << 32 | vertex);
        }
    });
    *pivot = static_cast<uint32_t>(read_back(run, best));
    return ok(run);
}

bool STEP(close_around_pivot)(Run *run, const StrongSearch *search, const PivotDepths *depths) {
    const PivotDepths own = *depths;
    uint32_t *labels = search->labels;
    uint32_t vertices = search->forward->rows;
    uint64_t unfinished = sum_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        return own.from[vertex] == own.limit || own.to[vertex] == own.limit;
    });
    return for_each(run, unfinished > 0 ? 0 : vertices, [=] DEVICE(uint64_t vertex) {
        if (own.from[vertex] != UNREACHED_DEPTH && own.to[vertex] != UNREACHED_DEPTH) {
            labels[vertex] = own.pivot;
        }
    });
}

bool STEP(close_by_keys)(Run *run, const StrongSearch *search) {
    // The host takes no longer over so few than a round would.
    constexpr uint64_t FEW_STEPS = 1 << 14;
    Adjacency rows = adjacency_of(run, search->forward);
    const uint32_t *labels = search->labels;
    Array<uint64_t> of_vertex(run, search->forward->rows);
    uint64_t *classes = of_vertex.data();
    uint64_t left = sum_each(run, search->forward->rows, [=] DEVICE(uint64_t vertex) {
        bool is_open = labels[vertex] == NO_INDEX;
        classes[vertex] = is_open ? 0 : NO_CLASS;
        return is_open ? uint64_t{1} + rows.length(vertex) : 0;
    });
    // The answer does not depend on the keys, and no graph can be made to be slow for unknown ones.
    auto seed = static_cast<uint64_t>(clock_ms() * 1e6);
    while (left > FEW_STEPS && run_continues(run)) {
        run_note_kernel(run, "key_spreading");
        seed = scramble(seed);
        left = split_classes(run, *search, seed, left, classes);
    }
    return ok(run);
}

bool STEP(close_on_host)(Run *run, const StrongSearch *search) {
    uint32_t *labels = search->labels;
    Marks open = mark(run, search->forward->rows,
                      [=] DEVICE(uint64_t vertex) { return labels[vertex] == NO_INDEX; });
    if (open.total == 0) {
        return ok(run);
    }
    run_note_kernel(run, "host_tarjan");
    OpenGraph graph = copy_open_graph(run, *search, open);
    SCOPED_MEMORY uint64_t *offsets = copy_out(run, graph.rows.offsets);
    SCOPED_MEMORY uint32_t *targets = copy_out(run, graph.targets);
    SCOPED_MEMORY uint32_t *found =
        ok(run) ? find_strong_roots(run, open.total, offsets, targets) : nullptr;
    OwnedBuffer on_device(found ? buffer_from_host(run, found, open.total, sizeof *found)
                                : nullptr);
    const uint32_t *roots = read_as<uint32_t>(run, on_device.get());
    const uint32_t *vertices = graph.vertices.data();
    return for_each(run, open.total, [=] DEVICE(uint64_t number) {
        labels[vertices[number]] = vertices[roots[number]];
    });
}

bool STEP(relabel_by_smallest)(Run *run, const StrongSearch *search) {
    uint32_t vertices = search->forward->rows;
    uint32_t *labels = search->labels;
    auto of_label = Array<uint32_t>::filled_with_byte(run, vertices, 0xff);
    uint32_t *smallest = of_label.data();
    // A label is itself a member, so no vertex above it is the smallest.
    for_each_in_order(run, vertices, [=] DEVICE(uint64_t vertex) {
        if (vertex <= labels[vertex]) {
            lower_to(smallest + labels[vertex], static_cast<uint32_t>(vertex));
        }
    });
    return for_each(run, vertices,
                    [=] DEVICE(uint64_t vertex) { labels[vertex] = smallest[labels[vertex]]; });
}
