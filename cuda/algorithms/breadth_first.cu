// One walk serves a single source and up to 64. They differ in their Marks, which answer in words
// with a bit for each source:
//   known(vertex, depth)           the sources that reached it before level `depth`
//   missing(vertex)                those that had not reached it when the level began, at most
//   awaited(vertex)                those that have not reached it by now
//   arrive(vertex, bits, depth)    records them, and says if they are the first in this level
//   arrive_alone(...)              the same, where no other thread has the vertex
#include "cuda/algorithms/walk.cuh"

namespace {

// In a pull, a thread reads this much of its vertex's row. Longer rows that still lack a source
// are then shared among warps.
constexpr int PULL_PROBES = 32;

// The depths are the marks.
struct OneSource {
    using Word = uint32_t;
    static constexpr bool SETTLES = false;

    int32_t *depths;

    // An earlier level's vertex has no neighbour left that is missing.
    __device__ Word known(uint32_t vertex, int32_t depth) const {
        return depths[vertex] == depth - 1;
    }

    __device__ Word missing(uint32_t vertex) const {
        return __ldcg(depths + vertex) == UNREACHED_DEPTH;
    }

    __device__ Word awaited(uint32_t vertex) const {
        return missing(vertex);
    }

    __device__ bool arrive(uint32_t vertex, Word, int32_t depth) const {
        return atomicCAS(depths + vertex, int32_t{UNREACHED_DEPTH}, depth) == UNREACHED_DEPTH;
    }

    __device__ void arrive_alone(uint32_t vertex, Word, int32_t depth) const {
        depths[vertex] = depth;
    }
};

// A vertex's depths from all the sources, with bit p of each in plane p. Storing the depths
// themselves at each level would scatter 64 writes a vertex, so they are spelt out at the end.
struct alignas(32) DepthPlanes {
    static constexpr int COUNT = 4;
    static constexpr int32_t DEEP = (1 << COUNT) - 1; // This depth or more, and already stored.

    Counter planes[COUNT];

    __device__ void set(Counter sources, int32_t depth) {
#pragma unroll
        for (int plane = 0; plane < COUNT; plane++) {
            planes[plane] |= (depth >> plane & 1) ? sources : 0;
        }
    }

    __device__ int32_t get(uint32_t source) const {
        int32_t depth = 0;
#pragma unroll
        for (int plane = 0; plane < COUNT; plane++) {
            depth |= static_cast<int32_t>(planes[plane] >> source & 1) << plane;
        }
        return depth;
    }
};

// During a level `seen` is only read. A phase of its own then settles the arrivals into it.
struct ManySources {
    using Word = Counter;
    static constexpr bool SETTLES = true;

    Word *seen;
    Word *arrived;
    DepthPlanes *planes;
    int32_t *depths;
    uint32_t vertices;

    __device__ Word known(uint32_t vertex, int32_t) const {
        return seen[vertex];
    }

    __device__ Word missing(uint32_t vertex) const {
        return ~seen[vertex];
    }

    __device__ Word awaited(uint32_t vertex) const {
        return ~(seen[vertex] | __ldcg(arrived + vertex));
    }

    __device__ bool arrive(uint32_t vertex, Word sources, int32_t) const {
        return atomicOr(arrived + vertex, sources) == 0;
    }

    __device__ void arrive_alone(uint32_t vertex, Word sources, int32_t) const {
        arrived[vertex] = sources;
    }

    __device__ void settle(uint32_t vertex, int32_t depth, Notes &notes) const {
        Word fresh = arrived[vertex];
        if (fresh == 0) {
            return;
        }
        Word before = seen[vertex];
        DepthPlanes own = planes[vertex];
        own.set(fresh, min(depth, DepthPlanes::DEEP));
        arrived[vertex] = 0;
        seen[vertex] = before | fresh;
        planes[vertex] = own;
        notes.bits |= fresh;
        notes.sum += __popcll(fresh);
        for (; depth >= DepthPlanes::DEEP && fresh != 0; fresh &= fresh - 1) {
            uint64_t source = __ffsll(static_cast<long long>(fresh)) - 1;
            depths[source * vertices + vertex] = depth;
        }
    }

    __device__ void spell_out(uint32_t vertex, uint32_t source_count, uint8_t *reached) const {
        Word sources = seen[vertex];
        DepthPlanes own = planes[vertex];
        uint64_t slot = vertex;
        for (uint32_t source = 0; source < source_count; source++, slot += vertices) {
            bool is_reached = sources >> source & 1;
            int32_t depth = is_reached ? own.get(source) : int32_t{UNREACHED_DEPTH};
            reached[slot] = is_reached;
            if (depth != DepthPlanes::DEEP) {
                depths[slot] = depth;
            }
        }
    }
};

enum class Step { SEED, PUSH, PULL, PULL_LONG_ROWS, SETTLE };

template <class Marks> struct BreadthFirst {
    using Word = typename Marks::Word;

    struct State : WalkState {
        Step step;
        int32_t depth; // Of the level being found.
        Word active;   // The sources whose frontier is not empty.
        uint64_t unexplored_edges;
        uint64_t entries;
        bool has_pushed;
        bool has_pulled;
    };

    Marks marks;
    Search search; // Its matrices are the host's.
    Rows backward;
    uint32_t vertices;

    __device__ void push(const State &state, Phase &phase, const Share &share) const {
        Word sources = marks.known(share.vertex, state.depth);
        Word fresh[LANE_EDGES];
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            fresh[i] = share.has(i) ? sources & marks.missing(share.neighbours[i]) : 0;
        }
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            if (fresh[i] != 0 && marks.arrive(share.neighbours[i], fresh[i], state.depth)) {
                phase.send(share.neighbours[i]);
            }
        }
    }

    __device__ void pull(const State &state, Phase &phase, uint32_t vertex) const {
        Span row = backward.of(vertex);
        Word wanted = state.active & marks.missing(vertex);
        Word found = 0;
        const uint32_t *neighbours = backward.indices + row.begin;
        int probes = static_cast<int>(min_u64(row.end - row.begin, PULL_PROBES));
        for (int first = 0; first < probes && found != wanted; first += LANE_EDGES) {
#pragma unroll
            for (int i = 0; i < LANE_EDGES; i++) { // Repeating the last spares a branch.
                uint32_t neighbour = __ldg(neighbours + min(first + i, probes - 1));
                found |= wanted & marks.known(neighbour, state.depth);
            }
        }
        if (found != 0) {
            marks.arrive_alone(vertex, found, state.depth);
            phase.send(vertex);
        }
        if (found != wanted && row.end - row.begin > PULL_PROBES) {
            phase.send(vertex, ASIDE);
        }
    }

    __device__ void pull_long_row(const State &state, Phase &phase, const Share &share) const {
        Word wanted = state.active & marks.awaited(share.vertex);
        Word found = 0;
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            found |=
                wanted != 0 && share.has(i) ? marks.known(share.neighbours[i], state.depth) : 0;
        }
        found = share.combine(found & wanted, Either{});
        if (found != 0 && share.leads() && marks.arrive(share.vertex, found, state.depth)) {
            phase.send(share.vertex);
        }
    }

    // The queue is in no order, so a sweep of all the vertices is quicker once it is long.
    __device__ void settle(const State &state, Phase &phase) const {
        constexpr uint32_t SWEEP_AT_ONE_IN = 16;
        auto visit = [&](uint32_t vertex) {
            marks.settle(vertex, state.depth, phase.notes);
        };
        if (state.sent[NEXT].size.vertices() > vertices / SWEEP_AT_ONE_IN) {
            phase.sweep(vertices, visit);
        } else {
            phase.each(state.sent[NEXT], visit);
        }
    }

    __device__ void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case Step::SEED:
            phase.sweep(search.source_count, [&](uint32_t i) {
                marks.arrive_alone(search.sources[i], Word{1} << i, 0);
                phase.send(search.sources[i]);
            });
            break;
        case Step::PUSH:
            phase.expand(state.frontier, [&](const Share &share) { push(state, phase, share); });
            break;
        case Step::PULL:
            phase.sweep(vertices, [&](uint32_t vertex) { pull(state, phase, vertex); });
            break;
        case Step::PULL_LONG_ROWS:
            phase.expand(state.sent[ASIDE],
                         [&](const Share &share) { pull_long_row(state, phase, share); });
            break;
        case Step::SETTLE:
            if constexpr (Marks::SETTLES) {
                settle(state, phase);
            }
        }
    }

    __device__ void finish_level(State &state, const Notes &notes) const {
        state.frontier.take_from(state.sent[NEXT]);
        state.sent[ASIDE].size = {};
        const QueueSize &size = state.frontier.size;
        if constexpr (Marks::SETTLES) {
            state.active = notes.bits;
            state.entries += notes.sum;
        } else {
            state.active = 1;
            state.entries += size.vertices();
            state.unexplored_edges -= size.edges;
        }
        state.is_done = size.vertices() == 0 || state.depth == search.max_depth;
        if (!state.is_done) {
            bool pulls =
                search.backward && should_pull(size.edges, state.unexplored_edges, vertices);
            state.depth++;
            state.step = pulls ? Step::PULL : Step::PUSH;
            (pulls ? state.has_pulled : state.has_pushed) = true;
        }
    }

    __device__ void advance(State &state, const Notes &notes) const {
        if (state.step == Step::PULL && !state.sent[ASIDE].is_empty()) {
            state.step = Step::PULL_LONG_ROWS;
        } else if (Marks::SETTLES && state.step != Step::SETTLE) {
            state.step = Step::SETTLE;
        } else {
            finish_level(state, notes);
        }
    }
};

template <class Marks>
bool walk_levels(Run *run, const Search &search, Marks marks, uint64_t *entries) {
    Matrix *graph = search.forward;
    Rows forward = rows_of(run, graph);
    BreadthFirst<Marks> walk = {marks, search, rows_of(run, search.backward), graph->rows};
    QueueMemory frontier(run, graph);
    QueueMemory next(run, graph);
    QueueMemory long_rows(run, graph);
    typename BreadthFirst<Marks>::State state = {};
    state.frontier = frontier.queue(forward);
    state.sent[NEXT] = next.queue(forward);
    state.sent[ASIDE] = long_rows.queue(walk.backward);
    state.unexplored_edges = graph->entries;
    if (!run_walk(run, walk, size_of(graph), state)) {
        return false;
    }
    if (state.has_pushed) {
        run_note_kernel(run, "bfs_push");
    }
    if (state.has_pulled) {
        run_note_kernel(run, "bfs_pull");
    }
    *entries += state.entries;
    return true;
}

bool search_from_one(Run *run, const Search &search, uint64_t *entries) {
    uint32_t vertices = search.forward->rows;
    int32_t *depths = search.depths;
    uint8_t *reached = search.reached;
    fill_bytes(run, depths, UNREACHED_DEPTH, vertices * sizeof *depths);
    walk_levels(run, search, OneSource{depths}, entries);
    return for_each(run, vertices, [=] __device__(uint64_t vertex) {
        reached[vertex] = depths[vertex] != UNREACHED_DEPTH;
    });
}

bool search_from_many(Run *run, const Search &search, uint64_t *entries) {
    uint32_t vertices = search.forward->rows;
    auto seen = Array<Counter>::zeroed(run, vertices);
    auto arrived = Array<Counter>::zeroed(run, vertices);
    auto planes = Array<DepthPlanes>::zeroed(run, vertices);
    ManySources marks = {seen.data(), arrived.data(), planes.data(), search.depths, vertices};
    walk_levels(run, search, marks, entries);
    uint32_t source_count = search.source_count;
    uint8_t *reached = search.reached;
    return for_each(run, vertices, [=] __device__(uint64_t vertex) {
        marks.spell_out(static_cast<uint32_t>(vertex), source_count, reached);
    });
}

} // namespace

bool gpu_breadth_first(Run *run, const Search *search, uint64_t *entries) {
    return search->source_count == 1 ? search_from_one(run, *search, entries)
                                     : search_from_many(run, *search, entries);
}
