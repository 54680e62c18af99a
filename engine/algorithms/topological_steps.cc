#include <parallel/frontier.h>

#include "engine/algorithms/shared/lowering.h"

extern "C" {
#include "engine/algorithms/topological_steps.h"
}

namespace {

// Each phase places one level.
struct LevelPeeling {
    struct State : WalkState {
        uint32_t placed;
        int32_t level;
    };

    Adjacency backward;
    int32_t *awaited; // A vertex's edges from those that are not yet placed.
    int32_t *levels;
    uint32_t vertices;
    int32_t most_levels;

    template <class Phase> DEVICE void seed(Phase &phase, uint32_t vertex) const {
        auto degree = static_cast<int32_t>(backward.length(vertex));
        awaited[vertex] = degree;
        levels[vertex] = degree == 0 ? 0 : NO_LEVEL;
        if (degree == 0) {
            phase.send(vertex);
        }
    }

    template <class Phase>
    DEVICE void release(const State &state, Phase &phase, const Share &share) const {
        auto before =
            share.fetch([&](OutEdge edge) { return phase.count_down(awaited + edge.to, 0); });
        share.each_where([&](OutEdge edge) { return before[edge] == 1; },
                         [&](OutEdge edge) {
                             levels[edge.to] = state.level;
                             phase.send(edge.to);
                         });
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        if (state.level == 0) {
            phase.sweep(vertices, [&](uint32_t vertex) { seed(phase, vertex); });
        } else {
            phase.expand(state.frontier, [&](const Share &share) { release(state, phase, share); });
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        state.frontier.take_from(state.sent[NEXT]);
        state.placed += state.frontier.size.vertices();
        state.level += !state.frontier.is_empty();
        state.is_done = state.frontier.is_empty() || state.level == most_levels;
    }
};

} // namespace

bool STEP(assign_levels)(Run *run, Levelling *levelling) {
    Matrix *graph = levelling->forward;
    Array<int32_t> awaited(run, graph->rows);
    LevelPeeling walk = {adjacency_of(run, levelling->backward), awaited.data(), levelling->levels,
                         graph->rows, levelling->most_levels};
    Adjacency rows = adjacency_of(run, graph);
    QueueMemory memory(run, 2, graph);
    LevelPeeling::State state = {};
    state.frontier = memory.queue(0, rows);
    state.sent[NEXT] = memory.queue(1, rows);

    run_note_kernel(run, "peel_levels");
    run_walk(WalkDriver(run, walk, size_of(graph)), state, Pace::SLICE, [&] {
        if (levelling->most_levels == ALL_LEVELS) {
            run_progress_outer(run, static_cast<double>(state.placed) / graph->rows);
        }
    });
    levelling->placed = state.placed;
    levelling->level_count = state.level;
    return ok(run);
}

bool STEP(point_back)(Run *run, const Levelling *levelling, uint32_t *before) {
    const int32_t *levels = levelling->levels;
    fill_bytes(run, before, 0xff, levelling->forward->rows * sizeof *before);
    return for_each_entry(run, levelling->forward,
                          [=] DEVICE(uint32_t from, uint32_t to, uint64_t) {
                              if (levels[from] == NO_LEVEL) {
                                  lower_to(before + to, from);
                              }
                          });
}
