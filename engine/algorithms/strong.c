/* Strong components, in stages that each leave less to the next.
 *
 * 1. Peeling from either end removes the vertices that no cycle leads to, or that lead to none.
 * 2. What a busy vertex both reaches and is reached by is one component, usually the largest.
 * 3. On a GPU, the rest fall into classes, each a union of components; at first there is one. A
 * round gives each vertex a random key, and spreads the least keys along the edges within classes,
 *    forward and then backward. A vertex that gets the same key both ways is in that key's
 *    component. The others form new classes by their two keys.
 * 4. The host finishes by Tarjan's method.
 *
 * The first three take a phase for each level, so they give up on a deep graph. */
#include "engine/algorithms/strong.h"

#include "engine/algorithms/bfs_steps.h"
#include "engine/algorithms/strong_steps.h"
#include "engine/algorithms/topological_steps.h"
#include "engine/backend/backend.h"

static int32_t most_levels(const Matrix *graph) {
    return (int32_t)worthwhile_phases(graph->entries + graph->rows);
}

static bool trim(Run *run, const StrongSearch *search, Matrix *forward, Matrix *backward) {
    SCOPED_BUFFER *levels = buffer_create(run, forward->rows, sizeof(int32_t));
    if (!levels) {
        return false;
    }
    Levelling levelling = {forward, backward, most_levels(forward), .levels = buffer_data(levels)};
    return RUN_STEP(assign_levels, run, &levelling) &&
           RUN_STEP(close_levelled, run, search, levelling.levels);
}

static bool close_largest(Run *run, const StrongSearch *search) {
    uint32_t vertices = search->forward->rows;
    uint32_t pivot = NO_INDEX;
    if (!RUN_STEP(choose_pivot, run, search, &pivot) || pivot == NO_INDEX) {
        return !failed(&run->error);
    }
    SCOPED_BUFFER *from = buffer_create(run, vertices, sizeof(int32_t));
    SCOPED_BUFFER *to = buffer_create(run, vertices, sizeof(int32_t));
    SCOPED_BUFFER *reached = buffer_create(run, vertices, 1);
    if (!from || !to || !reached) {
        return false;
    }
    PivotDepths depths = {pivot, buffer_data(from), buffer_data(to), most_levels(search->forward)};
    LevelSearch outward = {.forward = search->forward,
                           .backward = search->backward,
                           .vertices = vertices,
                           .sources = {pivot},
                           .source_count = 1,
                           .max_depth = depths.limit,
                           .reached = buffer_data(reached),
                           .depths = depths.from};
    LevelSearch inward = outward;
    inward.forward = search->backward;
    inward.backward = search->forward;
    inward.depths = depths.to;
    uint64_t entries = 0;
    return RUN_STEP(breadth_first, run, &outward, &entries) &&
           RUN_STEP(breadth_first, run, &inward, &entries) &&
           RUN_STEP(close_around_pivot, run, search, &depths);
}

bool label_strong_components(Run *run, Matrix *forward, Matrix *backward, uint32_t *labels,
                             double progress_share) {
    StrongSearch search = {forward, backward, labels};
    if (forward->rows == 0) {
        return true;
    }
    if (!run->device->backend->fill(run, labels, 0xff, forward->rows * sizeof *labels) ||
        !trim(run, &search, forward, backward) || !trim(run, &search, backward, forward) ||
        !close_largest(run, &search)) {
        return false;
    }
    run_progress_outer(run, progress_share / 2);
    return (device_is_cpu(run->device) || RUN_STEP(close_by_keys, run, &search)) &&
           RUN_STEP(close_on_host, run, &search) && RUN_STEP(relabel_by_smallest, run, &search);
}
