#include <parallel/frontier.h>

extern "C" {
#include "engine/algorithms/components_steps.h"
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

bool STEP(plant_forest)(Run *run, uint32_t *labels, uint32_t vertices) {
    run_note_kernel(run, "union_find");
    return for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        labels[vertex] = static_cast<uint32_t>(vertex);
    });
}

bool STEP(join_panel)(Run *run, const Panel *rows, bool is_symmetric, uint32_t *labels) {
    Panel panel = *rows;
    Forest forest = {labels};
    return for_each_entry(run, panel.matrix, [=] DEVICE(uint32_t row, uint32_t to, uint64_t) {
        uint32_t from = panel_row(&panel, row);
        if (!is_symmetric || to < from) {
            forest.join(from, to);
        }
    });
}

bool STEP(flatten_forest)(Run *run, uint32_t *labels, uint32_t vertices) {
    flatten(run, Forest{labels}, vertices);
    return ok(run);
}

bool STEP(measure_components)(Run *run, const uint32_t *labels, uint32_t vertices,
                              ComponentSizes *sizes) {
    return count_components(run, labels, vertices, guess_largest(run, labels, vertices), sizes);
}
