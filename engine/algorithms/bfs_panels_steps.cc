#include <parallel/sorting.h>

extern "C" {
#include "engine/algorithms/bfs_panels_steps.h"
#include "engine/algorithms/bfs_steps.h"
}

bool STEP(seed_level)(Run *run, PanelSearch level, uint32_t vertices, uint32_t source) {
    return for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        level.depths[vertex] = vertex == source ? 0 : UNREACHED_DEPTH;
        if (level.parents) {
            level.parents[vertex] = vertex == source ? source : NO_INDEX;
        }
    });
}

bool STEP(list_at_depth)(Run *run, Matrix *graph, const int32_t *depths, int32_t depth,
                         VertexRows *rows) {
    View view = view_of(run, graph, READ_ROWS);
    Marks marks = mark(run, view.rows, [=] DEVICE(uint64_t vertex) {
        return depths[vertex] == depth && view_row_length(&view, vertex) > 0;
    });
    Array<uint32_t> list(run, marks.total);
    uint32_t *vertices = list.data();
    for_each_marked(run, marks, [=] DEVICE(uint64_t vertex, uint64_t place) {
        vertices[place] = static_cast<uint32_t>(vertex);
    });
    rows->count = marks.total;
    rows->edges = sum_each(run, marks.total,
                           [=] DEVICE(uint64_t i) { return view_row_length(&view, vertices[i]); });
    rows->vertices = list.release();
    return ok(run);
}

// Every store of a level is of the same depth, so a stale peek at worst repeats one.
bool STEP(extend_level)(Run *run, const Panel *rows, PanelSearch level) {
    Panel panel = *rows;
    int32_t of_row = level.pulls ? UNREACHED_DEPTH : level.depth;
    int32_t of_col = level.pulls ? level.depth : UNREACHED_DEPTH;
    return for_each_entry(run, panel.matrix, [=] DEVICE(uint32_t row, uint32_t col, uint64_t) {
        uint32_t vertex = panel_row(&panel, row);
        if (Atomics::peek(level.depths + vertex) == of_row &&
            Atomics::peek(level.depths + col) == of_col) {
            Atomics::store(level.depths + (level.pulls ? vertex : col), level.depth + 1);
        }
    });
}

bool STEP(offer_parents)(Run *run, const Panel *rows, PanelSearch level) {
    Panel panel = *rows;
    const int32_t *depths = level.depths;
    return for_each_entry(run, panel.matrix, [=] DEVICE(uint32_t row, uint32_t to, uint64_t) {
        uint32_t from = panel_row(&panel, row);
        if (depths[from] != UNREACHED_DEPTH && depths[to] == depths[from] + 1) {
            Atomics::fetch_min(level.parents + to, from);
        }
    });
}

bool STEP(mark_reached)(Run *run, const int32_t *depths, uint32_t vertices, uint8_t *reached,
                        uint64_t *entries) {
    *entries += sum_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        return reached[vertex] = depths[vertex] != UNREACHED_DEPTH;
    });
    return ok(run);
}
