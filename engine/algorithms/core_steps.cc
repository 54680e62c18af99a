// A vertex has been removed once its degree is at most the level. The others wait aside, and each
// level begins by looking through them.
#include <parallel/frontier.h>

extern "C" {
#include "engine/algorithms/core_steps.h"
}

namespace {

struct CorePeeling {
    enum Step { SEED, SELECT, PEEL };

    struct State : WalkState {
        Queue waiting; // What a selection reads.
        Step step;
        int32_t finished; // The previous level.
        int32_t level;
    };

    Adjacency rows;
    int32_t *degrees;
    int32_t *cores;
    uint32_t vertices;

    template <class Phase>
    DEVICE void remove(const State &state, Phase &phase, uint32_t vertex) const {
        cores[vertex] = state.level;
        phase.send(vertex);
    }

    template <class Phase>
    DEVICE void select(const State &state, Phase &phase, uint32_t vertex, int32_t degree) const {
        if (degree > state.level) {
            phase.send(vertex, ASIDE);
            phase.notes.note_least(degree);
        } else if (degree > state.finished) {
            remove(state, phase, vertex);
        }
    }

    template <class Phase>
    DEVICE void peel(const State &state, Phase &phase, const Share &share) const {
        auto before = share.fetch(
            [&](OutEdge edge) { return phase.count_down(degrees + edge.to, state.level); });
        share.each_where([&](OutEdge edge) { return before[edge] == state.level + 1; },
                         [&](OutEdge edge) { remove(state, phase, edge.to); });
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case SEED:
            phase.sweep(vertices, [&](uint32_t vertex) {
                auto degree = static_cast<int32_t>(rows.length(vertex));
                degrees[vertex] = degree;
                select(state, phase, vertex, degree);
            });
            break;
        case SELECT:
            phase.each(state.waiting,
                       [&](uint32_t vertex) { select(state, phase, vertex, degrees[vertex]); });
            break;
        case PEEL:
            phase.expand(state.frontier, [&](const Share &share) { peel(state, phase, share); });
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &notes) const {
        state.frontier.take_from(state.sent[NEXT]);
        if (!state.frontier.is_empty()) {
            state.step = PEEL;
            return;
        }
        state.waiting.take_from(state.sent[ASIDE]);
        state.is_done = state.waiting.is_empty();
        state.finished = state.level;
        // After an empty level, the next is the least degree that is left.
        state.level = state.step == PEEL ? state.level + 1 : static_cast<int32_t>(notes.least());
        state.step = SELECT;
    }
};

} // namespace

bool STEP(core_numbers)(Run *run, Matrix *simple, int32_t *cores) {
    Array<int32_t> degrees(run, simple->rows);
    CorePeeling walk = {adjacency_of(run, simple), degrees.data(), cores, simple->rows};
    QueueMemory memory(run, 4, simple);
    CorePeeling::State state = {};
    state.frontier = memory.queue(0, walk.rows);
    state.sent[NEXT] = memory.queue(1, walk.rows);
    state.sent[ASIDE] = memory.queue(2, walk.rows);
    state.waiting = memory.queue(3, walk.rows);
    state.finished = -1;

    run_note_kernel(run, "peel");
    return run_walk(WalkDriver(run, walk, size_of(simple)), state, Pace::SLICE, [&] {
        uint64_t left = max_u64(state.waiting.size.edges, state.sent[ASIDE].size.edges);
        run_progress_outer(run, 1 - static_cast<double>(left) / max_u64(simple->entries, 1));
    });
}
