#include <parallel/frontier.h>

extern "C" {
#include "engine/algorithms/subgraph_steps.h"
}

namespace {

struct Surrounding {
    struct State : WalkState {
        uint32_t depth; // Of the vertices that this phase reaches.
    };

    const uint32_t *members;
    uint32_t member_count;
    uint32_t radius;
    uint32_t *reached;

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        if (state.depth == 0) {
            phase.sweep(member_count, [&](uint32_t i) {
                reached[members[i]] = 1;
                phase.send(members[i]);
            });
            return;
        }
        phase.expand(state.frontier, [&](const Share &share) {
            auto before =
                share.fetch([&](OutEdge edge) { return phase.exchange(reached + edge.to, 1U); });
            share.each_where([&](OutEdge edge) { return before[edge] == 0; },
                             [&](OutEdge edge) { phase.send(edge.to); });
        });
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        state.frontier.take_from(state.sent[NEXT]);
        state.is_done = state.frontier.is_empty() || state.depth == radius;
        state.depth++;
    }
};

} // namespace

bool STEP(surround)(Run *run, Matrix *forward, Matrix *members, uint32_t radius,
                    uint32_t *reached) {
    Adjacency rows = adjacency_of(run, forward);
    Surrounding walk = {view_of(run, members, READ_PATTERN).indices,
                        static_cast<uint32_t>(members->entries), radius, reached};
    QueueMemory memory(run, 2, forward);
    Surrounding::State state = {};
    state.frontier = memory.queue(0, rows);
    state.sent[NEXT] = memory.queue(1, rows);
    fill_bytes(run, reached, 0, forward->rows * sizeof *reached);
    run_note_kernel(run, "surround");
    return run_walk(WalkDriver(run, walk, size_of(forward)), state);
}

bool STEP(number_members)(Run *run, Matrix *members, uint32_t *places) {
    const uint32_t *listed = view_of(run, members, READ_PATTERN).indices;
    fill_bytes(run, places, 0xff, members->cols * sizeof *places);
    return for_each(run, members->entries,
                    [=] DEVICE(uint64_t i) { places[listed[i]] = static_cast<uint32_t>(i); });
}
