// Here the queues hold edges, and a Share is of the row of an edge's near end, the shorter one.
#include <parallel/frontier.h>

extern "C" {
#include "engine/algorithms/ktruss_steps.h"
}

namespace {

// Removing an edge probes each neighbour of its near end. Counting the other edges' triangles
// afresh is quicker once the probes so far are this many for each edge, or a round removes this
// part of the edges.
constexpr uint64_t MOST_PROBES_PER_EDGE = 16;
constexpr uint64_t RECOUNT_AT_ONE_IN = 3;

// A round that is far too large to run can have over 2^32 pieces, which carry into its count of
// long rows: fewer times than this, since the probes of m edges are at most about m^1.5.
constexpr uint64_t CARRY_ROOM = 1024;

// The edges that lose a triangle; NO_INDEX for none.
struct TriangleSides {
    uint32_t near = NO_INDEX;
    uint32_t far = NO_INDEX;
};

struct EdgeRounds {
    struct State : WalkState {
        static constexpr int SENDS_PER_EDGE = 2;

        uint32_t round; // 0 while the weak edges are found.
        uint64_t probes;
        bool is_exact;
    };

    View support;
    int32_t least;
    int32_t *remaining;
    const uint32_t *near_ends;
    const uint32_t *far_ends;
    uint32_t *removed_in; // UINT32_MAX, or the next round, for an edge that is still there.

    DEVICE uint32_t edge_between(uint32_t u, uint32_t v) const {
        Span row = view_stored_row(&support, u > v ? u : v);
        return view_find_in(&support, row, u > v ? v : u); // NO_SLOT becomes NO_INDEX.
    }

    // Of the triangle on `apex`. Of two sides that go in one round, the smaller tells the third.
    DEVICE TriangleSides weakened_sides(uint32_t round, uint32_t edge, uint32_t apex) const {
        TriangleSides sides;
        uint32_t far = edge_between(far_ends[edge], apex);
        uint32_t far_round = far == NO_INDEX ? 0 : Atomics::peek(removed_in + far);
        if (far_round < round) {
            return sides;
        }
        uint32_t near = edge_between(near_ends[edge], apex);
        uint32_t near_round = Atomics::peek(removed_in + near);
        if (near_round > round && (far_round > round || edge < far)) {
            sides.near = near;
        }
        if (far_round > round && (near_round > round || (near_round == round && edge < near))) {
            sides.far = far;
        }
        return sides;
    }

    template <class Phase>
    DEVICE void remove_next(const State &state, Phase &phase, uint32_t edge) const {
        Atomics::store(removed_in + edge, state.round + 1);
        phase.send(edge);
    }

    template <class Phase>
    DEVICE void weaken(const State &state, Phase &phase, uint32_t edge) const {
        if (edge != NO_INDEX && phase.count_down(remaining + edge, least - 1) == least) {
            remove_next(state, phase, edge);
        }
    }

    template <class Phase>
    DEVICE void remove(const State &state, Phase &phase, const Share &share) const {
        auto weakened = share.fetch(
            [&](OutEdge apex) { return weakened_sides(state.round, share.vertex, apex.to); });
        share.each([&](OutEdge apex) {
            TriangleSides sides = weakened[apex];
            weaken(state, phase, sides.near);
            weaken(state, phase, sides.far);
        });
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        if (state.round > 0) {
            phase.expand(state.frontier, [&](const Share &share) { remove(state, phase, share); });
            return;
        }
        phase.sweep(support.slots, [&](uint32_t edge) {
            int32_t triangles = view_value(&support, edge).as.int32;
            remaining[edge] = triangles;
            if (triangles < least) {
                remove_next(state, phase, edge);
            }
        });
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        state.frontier.take_from(state.sent[NEXT]);
        state.round++;
        state.probes += state.frontier.size.edges;
        state.is_exact = state.frontier.is_empty();
        state.is_done = state.is_exact || state.probes > support.slots * MOST_PROBES_PER_EDGE ||
                        state.frontier.size.vertices() * RECOUNT_AT_ONE_IN > support.slots;
    }
};

} // namespace

bool STEP(peel_edges)(Run *run, const EdgePeeling *peeling, bool *is_exact) {
    uint64_t edges = peeling->support->entries;
    Adjacency rows = adjacency_of(run, peeling->simple);
    Array<uint32_t> ends[] = {{run, edges}, {run, edges}};
    uint32_t *near_ends = ends[0].data();
    uint32_t *far_ends = ends[1].data();
    for_each_entry(run, peeling->support, [=] DEVICE(uint32_t u, uint32_t v, uint64_t edge) {
        bool u_is_near = rows.length(u) <= rows.length(v);
        near_ends[edge] = u_is_near ? u : v;
        far_ends[edge] = u_is_near ? v : u;
    });
    rows.row_of = near_ends;

    auto removed_in = Array<uint32_t>::filled_with_byte(run, edges, 0xff);
    EdgeRounds walk = {view_of(run, peeling->support, READ_ENTRIES),
                       peeling->least,
                       peeling->remaining,
                       near_ends,
                       far_ends,
                       removed_in.data()};
    QueueMemory memory(run, 2, edges, edges + CARRY_ROOM);
    EdgeRounds::State state = {};
    state.frontier = memory.queue(0, rows);
    state.sent[NEXT] = memory.queue(1, rows);
    run_note_kernel(run, "peel_edges");
    run_walk(WalkDriver(run, walk, size_of(peeling->simple) * MOST_PROBES_PER_EDGE), state);
    *is_exact = state.is_exact;
    return ok(run);
}
