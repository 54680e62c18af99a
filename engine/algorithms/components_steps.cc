#include "engine/algorithms/shared/sharing.h"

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
    uint32_t row_count;

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        if (state.phases == 0) {
            uint32_t root = skipped ? *skipped : NO_INDEX;
            phase.sweep(row_count, [&](uint32_t row) {
                uint32_t vertex = rows.first_vertex + row;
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

void join_remaining_edges(Run *run, Matrix *pattern, Adjacency rows, Forest forest,
                          const uint32_t *skipped) {
    QueueMemory memory(run, 1, pattern);
    RemainingEdges::State state = {};
    state.sent[NEXT] = memory.queue(0, rows);
    RemainingEdges walk = {rows, forest, skipped, pattern->rows};
    run_walk(WalkDriver(run, walk, size_of(pattern)), state);
}

// Makes all the parts' forests equal, as they were when `is_root` was written. Each tells only of
// the roots that it has hung since.
void share_joins(Run *run, Forest forest, uint8_t *is_root, uint32_t vertices) {
    flatten(run, forest, vertices);
    share_values(
        run, forest.parents, vertices,
        [=] DEVICE(uint64_t vertex) { return is_root[vertex] && forest.parents[vertex] != vertex; },
        [=] DEVICE(uint32_t vertex, uint32_t root) { forest.join(vertex, root); });
    flatten(run, forest, vertices);
    for_each(run, vertices,
             [=] DEVICE(uint64_t vertex) { is_root[vertex] = forest.parents[vertex] == vertex; });
}

} // namespace

bool STEP(weak_components)(Run *run, Matrix *pattern, uint32_t *labels, ComponentSizes *sizes) {
    uint32_t vertices = pattern->rows;
    Adjacency rows = adjacency_of(run, pattern);
    Forest forest = {labels};
    run_note_kernel(run, "union_find");

    join_first_edges(run, rows, vertices, forest);
    Array<uint32_t> largest = guess_largest(run, labels, vertices);
    join_remaining_edges(run, pattern, rows, forest, pattern->symmetric ? largest.data() : nullptr);
    flatten(run, forest, vertices);
    return count_components(run, labels, vertices, largest, sizes);
}

bool STEP(weak_components_in_parts)(Run *run, const OwnRows *part, uint32_t *labels,
                                    ComponentSizes *sizes) {
    constexpr uint64_t FIRST_EDGES = 2;
    uint32_t vertices = part->matrix->cols;
    Adjacency rows = adjacency_of(run, part->matrix);
    rows.first_vertex = part->first;
    Forest forest = {labels};
    auto is_root = Array<uint8_t>::filled_with_byte(run, vertices, true);
    partition_note_work(run, part->matrix->entries);

    STEP(plant_forest)(run, labels, vertices);
    for_each_in_order(run, part->matrix->rows, [=] DEVICE(uint64_t i) {
        auto vertex = static_cast<uint32_t>(rows.first_vertex + i);
        Span row = rows.of(vertex);
        for (uint64_t slot = row.begin; slot < min_u64(row.end, row.begin + FIRST_EDGES); slot++) {
            forest.join(vertex, rows.indices[slot]);
        }
    });
    share_joins(run, forest, is_root.data(), vertices);
    Array<uint32_t> largest = guess_largest(run, labels, vertices);
    join_remaining_edges(run, part->matrix, rows, forest,
                         part->is_symmetric ? largest.data() : nullptr);
    share_joins(run, forest, is_root.data(), vertices);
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
