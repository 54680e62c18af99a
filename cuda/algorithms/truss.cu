// Here the queues hold edges, and a Share is of the row of an edge's near end.
#include "cuda/algorithms/walk.cuh"
#include "cuda/common/slots.cuh"

namespace {

// A round that is far too large to run can have over 2^32 pieces, which carry into its count of
// long rows: fewer times than this, since the probes of m edges are at most about m^1.5.
constexpr uint64_t CARRY_ROOM = 1024;

struct EdgeRounds {
    struct State : WalkState {
        uint32_t round; // 0 while the weak edges are found.
        uint64_t probes;
        bool is_exact;
    };

    View support;
    int32_t least;
    int32_t *remaining;
    const Ends *ends;
    uint32_t *removed_in;

    // In this round, a stale NOT_REMOVED means the same as what is written here.
    __device__ void remove_next(const State &state, Phase &phase, uint32_t edge) const {
        removed_in[edge] = state.round + 1;
        phase.send(edge);
    }

    __device__ void weaken_sides(const State &state, Phase &phase, const Share &share) const {
        Sides sides[LANE_EDGES];
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            sides[i] = share.has(i)
                           ? weakened_sides(&support, removed_in, state.round, share.vertex,
                                            ends[share.vertex], share.neighbours[i])
                           : Sides{{NO_INDEX, NO_INDEX}};
        }
#pragma unroll
        for (int side = 0; side < 2; side++) {
            if (side > 0) {
                phase.make_room();
            }
#pragma unroll
            for (int i = 0; i < LANE_EDGES; i++) {
                uint32_t edge = sides[i].edges[side];
                if (edge != NO_INDEX && atomicSub(remaining + edge, 1) == least) {
                    remove_next(state, phase, edge);
                }
            }
        }
    }

    __device__ void work(const State &state, Phase &phase) const {
        if (state.round > 0) {
            phase.expand(state.frontier,
                         [&](const Share &share) { weaken_sides(state, phase, share); });
            return;
        }
        phase.sweep(static_cast<uint32_t>(support.slots), [&](uint32_t edge) {
            int32_t triangles = view_value(&support, edge).as.int32;
            remaining[edge] = triangles;
            if (triangles < least) {
                remove_next(state, phase, edge);
            }
        });
    }

    __device__ void advance(State &state, const Notes &) const {
        state.frontier.take_from(state.sent[NEXT]);
        state.round++;
        state.probes += state.frontier.size.edges;
        state.is_exact = state.frontier.is_empty();
        state.is_done = state.is_exact ||
                        should_recount(state.probes, state.frontier.size.vertices(), support.slots);
    }
};

} // namespace

bool gpu_peel_edges(Run *run, const EdgePeeling *peeling, bool *is_exact) {
    uint64_t edges = peeling->support->entries;
    Slots slots(run, peeling->support, READ_ENTRIES);
    SlotView support = slots.view;
    View simple = view_of(run, peeling->simple, READ_ROWS);
    Array<Ends> all_ends(run, edges);
    Ends *ends = all_ends.data();
    for_each(run, edges, [=] __device__(uint64_t edge) {
        ends[edge] = ends_of(&simple, support.row_of(edge), support.indices[edge]);
    });

    auto removed_in = Array<uint32_t>::filled_with_byte(run, edges, 0xff);
    Rows rows = rows_of(run, peeling->simple);
    rows.ends = ends;
    QueueMemory frontier(run, edges, edges + CARRY_ROOM);
    QueueMemory next(run, edges, edges + CARRY_ROOM);
    EdgeRounds::State state = {};
    state.frontier = frontier.queue(rows);
    state.sent[NEXT] = next.queue(rows);
    run_note_kernel(run, "peel_edges");
    run_walk(run, EdgeRounds{support, peeling->least, peeling->remaining, ends, removed_in.data()},
             size_of(peeling->simple) * SHORT_ROW_EDGES, state);
    *is_exact = state.is_exact;
    return ok(run);
}
