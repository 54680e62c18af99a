// One walk serves a single source and up to 64. They differ in their Marks, which answer in words
// with a bit for each source:
//   known(vertex, depth)           the sources that reached it before level `depth`
//   missing(vertex)                those that had not reached it when the level began, at most
//   awaited(vertex)                those that have not reached it by now
//   arrive(vertex, bits, depth)    records them, and says if they are the first in this level
//   arrive_alone(...)              the same, where no other thread has the vertex
#include "engine/algorithms/shared/sharing.h"

extern "C" {
#include "engine/algorithms/bfs_steps.h"
}

namespace {

// In a pull, a thread reads this much of its vertex's row. Longer rows that still
// lack a source are then shared out.
constexpr int PULL_PROBES = 32;

// A pull visits every vertex and may read every unexplored edge, but mostly stops early. It is
// taken to be this many times cheaper than that.
constexpr uint64_t PULL_ADVANTAGE = 10;

// The depths are the marks.
struct OneSource {
    using Bits = uint32_t;
    static constexpr bool SETTLES = false;

    int32_t *depths;
    uint8_t *reached;

    // An earlier level's vertex has no neighbour left that is missing.
    DEVICE Bits known(uint32_t vertex, int32_t depth) const {
        return Atomics::peek(depths + vertex) == depth - 1;
    }

    DEVICE Bits missing(uint32_t vertex) const {
        return Atomics::load(depths + vertex) == UNREACHED_DEPTH;
    }

    DEVICE Bits awaited(uint32_t vertex) const {
        return missing(vertex);
    }

    template <class Phase>
    DEVICE bool arrive(Phase &phase, uint32_t vertex, Bits, int32_t depth) const {
        int32_t before = phase.compare_and_swap(depths + vertex, int32_t{UNREACHED_DEPTH}, depth);
        if (before == UNREACHED_DEPTH) {
            reached[vertex] = true;
        }
        return before == UNREACHED_DEPTH;
    }

    DEVICE void arrive_alone(uint32_t vertex, Bits, int32_t depth) const {
        Atomics::store(depths + vertex, depth);
        reached[vertex] = true;
    }
};

// A vertex's depths from all the sources, with bit p of each in plane p. Storing the depths
// themselves at each level would scatter 64 writes a vertex, so they are spelt out at the end.
struct alignas(16) DepthPlanes {
    static constexpr int COUNT = 4;
    static constexpr int32_t DEEP = (1 << COUNT) - 1; // This depth or more, and already stored.

    uint64_t planes[COUNT];

    DEVICE void set(uint64_t sources, int32_t depth) {
        UNROLL
        for (int plane = 0; plane < COUNT; plane++) {
            planes[plane] |= (depth >> plane & 1) ? sources : 0;
        }
    }
};

// During a level `seen` is only read. A phase of its own then settles the arrivals into it.
struct ManySources {
    using Bits = uint64_t;
    static constexpr bool SETTLES = true;

    Bits *seen;
    Bits *arrived;
    DepthPlanes *planes;
    int32_t *depths;
    uint32_t vertices;

    DEVICE Bits known(uint32_t vertex, int32_t) const {
        return seen[vertex];
    }

    DEVICE Bits missing(uint32_t vertex) const {
        return ~seen[vertex];
    }

    DEVICE Bits awaited(uint32_t vertex) const {
        return ~(seen[vertex] | Atomics::load(arrived + vertex));
    }

    template <class Phase>
    DEVICE bool arrive(Phase &phase, uint32_t vertex, Bits sources, int32_t) const {
        return phase.fetch_or(arrived + vertex, sources) == 0;
    }

    DEVICE void arrive_alone(uint32_t vertex, Bits sources, int32_t) const {
        arrived[vertex] = sources;
    }

    DEVICE void settle(uint32_t vertex, int32_t depth, PhaseNotes &notes) const {
        Bits fresh = arrived[vertex];
        if (fresh == 0) {
            return;
        }
        Bits before = seen[vertex];
        DepthPlanes own = planes[vertex];
        own.set(fresh, depth < DepthPlanes::DEEP ? depth : DepthPlanes::DEEP);
        arrived[vertex] = 0;
        seen[vertex] = before | fresh;
        planes[vertex] = own;
        notes.bits |= fresh;
        notes.sum += count_bits(fresh);
        for (; depth >= DepthPlanes::DEEP && fresh != 0; fresh &= fresh - 1) {
            depths[lowest_bit(fresh) * uint64_t{vertices} + vertex] = depth;
        }
    }

    // Of up to GRAIN vertices from the `first`, for up to 32 of the sources.
    DEVICE void spell_out(uint64_t first, uint32_t count, Span sources, uint8_t *reached) const {
        uint32_t unseen[GRAIN] = {};
        uint32_t bits[DepthPlanes::COUNT][GRAIN] = {};
        for (uint32_t i = 0; i < count; i++) {
            DepthPlanes own = planes[first + i];
            unseen[i] = ~seen[first + i] >> sources.begin;
            for (int plane = 0; plane < DepthPlanes::COUNT; plane++) {
                bits[plane][i] = own.planes[plane] >> sources.begin;
            }
        }
        for (uint32_t source = 0; source < sources.end - sources.begin; source++) {
            int32_t found[GRAIN];
            for (uint32_t i = 0; i < GRAIN; i++) { // With no branch, so that a CPU uses SIMD.
                auto bit = [&](uint32_t word) -> int32_t {
                    return word >> source & 1;
                };
                found[i] = bit(bits[0][i]) + 2 * bit(bits[1][i]) + 4 * bit(bits[2][i]) +
                           8 * bit(bits[3][i]) + UNREACHED_DEPTH * bit(unseen[i]);
            }
            uint64_t slot = (sources.begin + source) * vertices + first;
            for (uint32_t i = 0; i < count; i++) {
                reached[slot + i] = found[i] != UNREACHED_DEPTH;
                if (found[i] != DepthPlanes::DEEP) {
                    depths[slot + i] = found[i];
                }
            }
        }
    }
};

template <class Marks> struct BreadthFirst {
    using Bits = typename Marks::Bits;

    enum Step { SEED, PUSH, PULL, PULL_LONG_ROWS, SETTLE };

    struct State : WalkState {
        Step step;
        int32_t depth; // Of the level being found.
        Bits active;   // The sources whose frontier is not empty.
        uint64_t unexplored_edges;
        uint64_t entries;
        bool has_pushed;
        bool has_pulled;
    };

    Marks marks;
    LevelSearch search; // Its matrices are the host's.
    Adjacency backward;
    uint32_t own_vertices; // From the search's `first_vertex`.

    template <class Phase> DEVICE void seed(Phase &phase, uint32_t number) const {
        uint32_t source = search.sources[number];
        marks.arrive_alone(source, Bits{1} << number, 0);
        phase.send(source);
    }

    template <class Phase>
    DEVICE void push(const State &state, Phase &phase, const Share &share) const {
        Bits sources = marks.known(share.vertex, state.depth);
        auto fresh = share.fetch([&](OutEdge edge) { return sources & marks.missing(edge.to); });
        share.each_where([&](OutEdge edge) { return fresh[edge] != 0; },
                         [&](OutEdge edge) {
                             if (marks.arrive(phase, edge.to, fresh[edge], state.depth)) {
                                 phase.send(edge.to);
                             }
                         });
    }

    template <class Phase>
    DEVICE void pull_into(const State &state, Phase &phase, uint32_t vertex) const {
        Span row = backward.of(vertex);
        Bits wanted = state.active & marks.missing(vertex);
        Bits found = 0;
        const uint32_t *neighbours = backward.indices + row.begin;
        int probes = static_cast<int>(min_u64(row.end - row.begin, PULL_PROBES));
        for (int first = 0; first < probes && found != wanted; first += LOADS_IN_FLIGHT) {
            UNROLL
            for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
                int probe = first + i < probes ? first + i : probes - 1; // Repeat, not branch.
                found |= wanted & marks.known(read_only(neighbours + probe), state.depth);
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

    template <class Phase> DEVICE void pull(const State &state, Phase &phase) const {
        auto may_arrive = [&](uint32_t i) {
            Bits wanted = state.active & marks.missing(search.first_vertex + i);
            return (wanted != 0) & (backward.length(search.first_vertex + i) > 0);
        };
        phase.sweep_where(own_vertices, may_arrive,
                          [&](uint32_t i) { pull_into(state, phase, search.first_vertex + i); });
    }

    template <class Phase>
    DEVICE void pull_long_row(const State &state, Phase &phase, const Share &share) const {
        Bits wanted = state.active & marks.awaited(share.vertex);
        Bits found = 0;
        if (wanted != 0) {
            auto known =
                share.fetch([&](OutEdge edge) { return marks.known(edge.to, state.depth); });
            share.each([&](OutEdge edge) { found |= known[edge]; });
        }
        found = share.combine(found & wanted, BitOr{});
        if (found != 0 && share.leads() && marks.arrive(phase, share.vertex, found, state.depth)) {
            phase.send(share.vertex);
        }
    }

    // The queue is in no order, so a sweep of all the vertices is quicker once it is long.
    template <class Phase> DEVICE void settle(const State &state, Phase &phase) const {
        constexpr uint32_t SWEEP_AT_ONE_IN = 16;
        auto visit = [&](uint32_t vertex) {
            marks.settle(vertex, state.depth, phase.notes);
        };
        if (state.sent[NEXT].size.vertices() > search.vertices / SWEEP_AT_ONE_IN) {
            phase.sweep(search.vertices, visit);
        } else {
            phase.each(state.sent[NEXT], visit);
        }
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case SEED:
            phase.sweep(search.source_count, [&](uint32_t number) { seed(phase, number); });
            break;
        case PUSH:
            phase.expand(state.frontier, [&](const Share &share) { push(state, phase, share); });
            break;
        case PULL:
            pull(state, phase);
            break;
        case PULL_LONG_ROWS:
            phase.expand(state.sent[ASIDE],
                         [&](const Share &share) { pull_long_row(state, phase, share); });
            break;
        case SETTLE:
            if constexpr (Marks::SETTLES) {
                settle(state, phase);
            }
        }
    }

    // Several searches share the cost of a pull but seldom let it stop early, so for them the whole
    // graph stays unexplored.
    HOST_DEVICE void begin_level(State &state, uint64_t frontier_edges) const {
        bool pulls = search.backward &&
                     frontier_edges * PULL_ADVANTAGE > state.unexplored_edges + search.vertices;
        state.depth++;
        state.step = pulls ? PULL : PUSH;
        state.has_pulled |= pulls;
        state.has_pushed |= !pulls;
    }

    DEVICE void finish_level(State &state, const PhaseNotes &notes) const {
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
            begin_level(state, size.edges);
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &notes) const {
        if (state.step == PULL && !state.sent[ASIDE].is_empty()) {
            state.step = PULL_LONG_ROWS;
        } else if (Marks::SETTLES && state.step != SETTLE) {
            state.step = SETTLE;
        } else {
            finish_level(state, notes);
        }
    }
};

// On some of a graph's rows, the walk stops after each level with a list of the vertices that it
// found. It then adopts all the parts' lists, and those in its own rows are its next frontier.
struct BreadthFirstInParts {
    using Whole = BreadthFirst<OneSource>;

    struct State : Whole::State {
        SharedItems<uint32_t> found; // None while a level is searched.
    };

    Whole whole;

    template <class Phase> DEVICE void adopt(const State &state, Phase &phase, uint32_t i) const {
        uint32_t vertex = state.found.items[i];
        if (state.found.is_own(i) || whole.marks.arrive(phase, vertex, 1, state.depth)) {
            phase.notes.sum++;
            if (vertex - whole.search.first_vertex < whole.own_vertices) {
                phase.send(vertex, ASIDE);
            }
        }
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        if (state.found.count > 0) {
            phase.sweep(state.found.count, [&](uint32_t i) { adopt(state, phase, i); });
        } else {
            whole.work(state, phase);
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &notes) const {
        state.entries += notes.sum;
        if (state.found.count == 0 && state.step == Whole::PULL && !state.sent[ASIDE].is_empty()) {
            state.step = Whole::PULL_LONG_ROWS;
        } else {
            state.is_done = true;
        }
    }
};

template <class State> bool report_levels(Run *run, const State &state, uint64_t *entries) {
    if (state.has_pushed) {
        run_note_kernel(run, "bfs_push");
    }
    if (state.has_pulled) {
        run_note_kernel(run, "bfs_pull");
    }
    *entries += state.entries;
    return ok(run);
}

// False if no part found a vertex.
bool share_level(WalkDriver<BreadthFirstInParts> &driver, BreadthFirstInParts::State &state,
                 uint32_t vertices) {
    Queue &found = state.sent[NEXT];
    state.sent[ASIDE].size = {};
    uint64_t total = share_lists(driver.run, found.short_rows, found.size.vertices(), vertices,
                                 [&](SharedItems<uint32_t> batch) {
                                     state.found = batch;
                                     resume_walk(driver, state);
                                 });
    state.found = {};
    found.size = {};
    state.frontier.take_from(state.sent[ASIDE]);
    return total > 0;
}

bool walk_levels_in_parts(Run *run, const LevelSearch &search, OneSource marks, uint64_t *entries) {
    using Whole = BreadthFirstInParts::Whole;
    Matrix *part = search.forward;
    Adjacency rows = adjacency_of(run, part);
    rows.first_vertex = search.first_vertex;
    QueueMemory memory(run, 2, part);
    VertexList found(run, search.vertices);
    BreadthFirstInParts::State state = {};
    state.frontier = memory.queue(0, rows);
    state.sent[NEXT] = found.queue();
    state.sent[ASIDE] = memory.queue(1, rows);
    state.active = 1;
    partition_sum(run, part->entries, &state.unexplored_edges);

    Whole whole = {marks, search, rows, part->rows};
    WalkDriver driver(run, BreadthFirstInParts{whole}, size_of(part) + search.vertices);
    uint64_t edges = 0;
    resume_walk(driver, state);
    while (share_level(driver, state, search.vertices) && state.depth < search.max_depth &&
           partition_sum(run, state.frontier.size.edges, &edges)) {
        state.unexplored_edges -= edges;
        whole.begin_level(state, edges);
        uint64_t work = state.step == Whole::PULL ? part->entries : state.frontier.size.edges;
        if (work > 0) {
            partition_note_work(run, work);
            resume_walk(driver, state);
        }
        run_progress_outer(run, static_cast<double>(state.entries) / search.vertices);
    }
    return report_levels(run, state, entries);
}

template <class Marks>
bool walk_levels(Run *run, const LevelSearch &search, Marks marks, uint64_t *entries) {
    Matrix *graph = search.forward;
    Adjacency backward = adjacency_of(run, search.backward);
    Adjacency forward = adjacency_of(run, graph);
    QueueMemory memory(run, 3, graph);
    typename BreadthFirst<Marks>::State state = {};
    state.frontier = memory.queue(0, forward);
    state.sent[NEXT] = memory.queue(1, forward);
    state.sent[ASIDE] = memory.queue(2, backward);
    state.unexplored_edges = graph->entries;
    BreadthFirst<Marks> walk = {marks, search, backward, graph->rows};
    run_walk(WalkDriver(run, walk, size_of(graph)), state);
    return report_levels(run, state, entries);
}

bool search_from_one(Run *run, const LevelSearch &search, uint64_t *entries) {
    int32_t *depths = search.depths;
    uint8_t *reached = search.reached;
    fill_bytes(run, depths, UNREACHED_DEPTH, search.vertices * sizeof *depths);
    fill_bytes(run, reached, false, search.vertices);
    OneSource marks = {depths, reached};
    return search.is_part ? walk_levels_in_parts(run, search, marks, entries)
                          : walk_levels(run, search, marks, entries);
}

bool search_from_many(Run *run, const LevelSearch &search, uint64_t *entries) {
    uint32_t vertices = search.vertices;
    auto seen = Array<uint64_t>::zeroed(run, vertices);
    auto arrived = Array<uint64_t>::zeroed(run, vertices);
    auto planes = Array<DepthPlanes>::zeroed(run, vertices);
    ManySources marks = {seen.data(), arrived.data(), planes.data(), search.depths, vertices};
    walk_levels(run, search, marks, entries);
    uint32_t source_count = search.source_count;
    uint8_t *reached = search.reached;
    auto spell_out = [=] DEVICE(uint64_t first, uint32_t count) {
        const ManySources own = marks; // A copy that the stores cannot alias.
        for (uint32_t source = 0; source < source_count; source += 32) {
            own.spell_out(first, count, {source, min_u64(source + 32, source_count)}, reached);
        }
    };
    return for_each_grain(run, vertices, uint64_t{vertices} * source_count, spell_out);
}

} // namespace

bool STEP(breadth_first)(Run *run, const LevelSearch *search, uint64_t *entries) {
    return search->source_count == 1 ? search_from_one(run, *search, entries)
                                     : search_from_many(run, *search, entries);
}

bool STEP(choose_parents)(Run *run, const LevelSearch *search, uint32_t row, uint32_t *parents) {
    const int32_t *depths = search->depths + uint64_t{row} * search->vertices;
    for_each(run, search->vertices, [=] DEVICE(uint64_t vertex) {
        parents[vertex] = depths[vertex] == 0 ? static_cast<uint32_t>(vertex) : NO_INDEX;
    });
    // A part's rows are read as the edges into its vertices if they can be, so that no other part
    // has a parent for those.
    bool is_inward = search->is_part && search->backward;
    uint32_t first_vertex = search->first_vertex;
    for_each_entry(run, search->forward, [=] DEVICE(uint32_t i, uint32_t j, uint64_t) {
        uint32_t from = is_inward ? j : first_vertex + i;
        uint32_t to = is_inward ? first_vertex + i : j;
        if (depths[from] != UNREACHED_DEPTH && depths[to] == depths[from] + 1) {
            Atomics::fetch_min(parents + to, from);
        }
    });
    if (!search->is_part) {
        return ok(run);
    }
    return share_values(
        run, parents, search->vertices,
        [=] DEVICE(uint64_t vertex) { return parents[vertex] != NO_INDEX; },
        [=] DEVICE(uint32_t vertex, uint32_t from) { Atomics::fetch_min(parents + vertex, from); });
}
