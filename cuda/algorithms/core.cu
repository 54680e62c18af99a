// A vertex has been removed once its degree is at most the level. The others wait aside, and each
// level begins by looking through them.
#include "cuda/algorithms/walk.cuh"

namespace {

enum class Step { SEED, SELECT, PEEL };

struct Peeling {
    struct State : WalkState {
        Queue waiting; // What a selection reads.
        Step step;
        int32_t finished; // The previous level.
        int32_t level;
    };

    Rows rows;
    int32_t *degrees;
    int32_t *cores;
    uint32_t vertices;

    __device__ void remove(const State &state, Phase &phase, uint32_t vertex) const {
        cores[vertex] = state.level;
        phase.send(vertex);
    }

    __device__ void select(const State &state, Phase &phase, uint32_t vertex,
                           int32_t degree) const {
        if (degree > state.level) {
            phase.send(vertex, ASIDE);
            phase.notes.note_least(degree);
        } else if (degree > state.finished) {
            remove(state, phase, vertex);
        }
    }

    // Rounds are many and mostly small, so the atomics are issued together and unconditionally: a
    // removed vertex's degree only falls further below the level.
    __device__ void peel(const State &state, Phase &phase, const Share &share) const {
        int32_t before[LANE_EDGES];
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            before[i] = share.has(i) ? atomicSub(degrees + share.neighbours[i], 1) : 0;
        }
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            if (before[i] == state.level + 1) {
                remove(state, phase, share.neighbours[i]);
            }
        }
    }

    __device__ void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case Step::SEED:
            phase.sweep(vertices, [&](uint32_t vertex) {
                auto degree = static_cast<int32_t>(rows.length(vertex));
                degrees[vertex] = degree;
                select(state, phase, vertex, degree);
            });
            break;
        case Step::SELECT:
            phase.each(state.waiting,
                       [&](uint32_t vertex) { select(state, phase, vertex, degrees[vertex]); });
            break;
        case Step::PEEL:
            phase.expand(state.frontier, [&](const Share &share) { peel(state, phase, share); });
        }
    }

    __device__ void advance(State &state, const Notes &notes) const {
        state.frontier.take_from(state.sent[NEXT]);
        if (!state.frontier.is_empty()) {
            state.step = Step::PEEL;
            return;
        }
        state.waiting.take_from(state.sent[ASIDE]);
        state.is_done = state.waiting.is_empty();
        state.finished = state.level;
        // After an empty level, the next is the least degree that is left.
        state.level =
            state.step == Step::PEEL ? state.level + 1 : static_cast<int32_t>(notes.least());
        state.step = Step::SELECT;
    }
};

} // namespace

bool gpu_core_numbers(Run *run, Matrix *simple, int32_t *cores) {
    Array<int32_t> degrees(run, simple->rows);
    Peeling walk = {rows_of(run, simple), degrees.data(), cores, simple->rows};
    QueueMemory memory[] = {{run, simple}, {run, simple}, {run, simple}, {run, simple}};
    Peeling::State state = {};
    state.frontier = memory[0].queue(walk.rows);
    state.sent[NEXT] = memory[1].queue(walk.rows);
    state.sent[ASIDE] = memory[2].queue(walk.rows);
    state.waiting = memory[3].queue(walk.rows);
    state.finished = -1;

    run_note_kernel(run, "peel");
    return run_walk(run, walk, size_of(simple), state, [&] {
        double left = state.is_done ? 0 : static_cast<double>(state.waiting.size.edges);
        run_progress_outer(run, 1 - left / static_cast<double>(max_u64(simple->entries, 1)));
    });
}
