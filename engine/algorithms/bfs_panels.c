/* What a level costs here is the rows that it sends. So it pushes the frontier's rows or pulls
 * those of the vertices that are still missing, whichever have fewer edges, and asks for no others.
 */
#include "engine/algorithms/bfs_panels.h"

#include "engine/algorithms/bfs_panels_steps.h"
#include "engine/algorithms/bfs_steps.h"

static bool visit_level(Run *run, const Panel *panel, void *level) {
    return RUN_STEP(extend_level, run, panel, *(const PanelSearch *)level);
}

static bool visit_parents(Run *run, const Panel *panel, void *level) {
    return RUN_STEP(offer_parents, run, panel, *(const PanelSearch *)level);
}

static void vertex_rows_free(VertexRows *rows) {
    buffer_release(rows->vertices);
}

#define SCOPED_VERTEX_ROWS CLEANUP(vertex_rows_free) VertexRows

/* Finds the level after this one, if its frontier has an edge. */
static bool advance(Run *run, const Panels *forward, const Panels *backward, PanelSearch level,
                    bool *is_done) {
    enum { SMALL_FRONTIER = 256 }; /* With under this part of the edges, it is pushed unasked. */
    SCOPED_VERTEX_ROWS frontier = {0};
    SCOPED_VERTEX_ROWS missing = {0};
    if (!RUN_STEP(list_at_depth, run, forward->matrix, level.depths, level.depth, &frontier)) {
        return false;
    }
    bool is_large = frontier.edges > forward->matrix->entries / SMALL_FRONTIER;
    if (is_large &&
        !RUN_STEP(list_at_depth, run, backward->matrix, level.depths, UNREACHED_DEPTH, &missing)) {
        return false;
    }
    level.pulls = is_large && missing.edges < frontier.edges;
    const VertexRows *rows = level.pulls ? &missing : &frontier;
    *is_done = rows->count == 0;
    if (*is_done) {
        return true;
    }
    run_note_kernel(run, level.pulls ? "bfs_pull" : "bfs_push");
    WantedRows list = {buffer_data(rows->vertices), rows->count};
    return panels_visit_rows(run, level.pulls ? backward : forward, list, rows->edges, visit_level,
                             &level);
}

static bool search_from(Run *run, const Panels *forward, const Panels *backward, int32_t max_depth,
                        Traversal *traversal, uint32_t row) {
    uint32_t vertices = traversal->vertices;
    PanelSearch level = {.depths = traversal_values(traversal, row),
                         .parents = traversal->parents ? traversal_parents(traversal, row) : NULL};
    bool is_well = RUN_STEP(seed_level, run, level, vertices, traversal->sources[row]);
    for (bool is_done = false; is_well && !is_done && level.depth < max_depth; level.depth++) {
        is_well = advance(run, forward, backward, level, &is_done);
        run_note_walk(run, (uint64_t)level.depth + 1);
    }
    return is_well && (!level.parents || panels_sweep(run, forward, visit_parents, &level)) &&
           RUN_STEP(mark_reached, run, level.depths, vertices, traversal_reached(traversal, row),
                    &traversal->rows->entries);
}

bool search_in_panels(Run *run, Matrix *forward, Matrix *backward, int32_t max_depth,
                      Traversal *traversal) {
    SCOPED_PANELS out = {0};
    SCOPED_PANELS in = {0};
    bool is_well = panels_open(run, forward, VECTOR_SCRATCH, &out) &&
                   panels_open(run, backward, VECTOR_SCRATCH, &in);
    for (uint32_t row = 0; is_well && row < traversal->source_count; row++) {
        is_well = search_from(run, &out, &in, max_depth, traversal, row);
        run_progress_outer(run, (row + 1.0) / traversal->source_count);
    }
    return is_well;
}
