/* Measuring pairs on a device, which searches the whole graph from each source as sssp does. */
#include "engine/algorithms/distance.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/ops/convert.h"

static bool search_all_from(Run *run, const PathMetric *metric, Ids *ids, uint32_t source,
                            bool with_parents, Traversal *traversal) {
    TraversalParameters parameters = {.source = {true, ids_get(ids, source)}};
    SCOPED_MATRIX *edges = followed_form(run, metric->weights, metric->direction);
    if (!edges) {
        return false;
    }
    OperationInput input = {.parameters = &parameters, .matrix = edges, .ids = ids};
    if (!matrix_is_iso(edges) || scalar_to_double(edges->iso_value) != 1) {
        return traversal_begin(run, &input, metric->type, with_parents, traversal) &&
               search_weighted(run, edges, traversal);
    }
    return traversal_begin(run, &input, TYPE_INT32, with_parents, traversal) &&
           search_breadth_first(run, edges, INT32_MAX, traversal) &&
           matrix_replace(&traversal->rows, convert_type(run, traversal->rows, metric->type));
}

bool path_over_whole_graph(Run *run, const PathMetric *metric, Ids *ids, uint32_t source,
                           uint32_t target, Result *result) {
    SCOPED_TRAVERSAL traversal = {0};
    return search_all_from(run, metric, ids, source, true, &traversal) &&
           trace_path(run, &traversal, target, result) &&
           (result->list.count == 0 || check_distance(run, result_number(result)));
}

static bool read_distance(Run *run, const Traversal *traversal, uint32_t target,
                          uint64_t *distance) {
    Type type = traversal->rows->type;
    const uint64_t *distances = traversal_values(traversal, 0);
    uint8_t reached = 0;
    *distance = no_distance(type);
    if (!copy_to_host(run, &reached, traversal_reached(traversal, 0) + target, 1)) {
        return false;
    }
    return !reached || (copy_to_host(run, distance, distances + target, sizeof *distance) &&
                        check_distance(run, (Scalar){type, .as.words = {*distance}}));
}

bool distances_over_whole_graph(Run *run, const PathMetric *metric, Ids *ids, const View *pairs,
                                uint64_t *distances) {
    for (uint64_t slot = 0; slot < pairs->slots;) {
        uint32_t position = view_position_holding(pairs, slot);
        SCOPED_TRAVERSAL traversal = {0};
        if (!search_all_from(run, metric, ids, view_row_at(pairs, position), false, &traversal)) {
            return false;
        }
        run_progress_outer(run, (double)slot / (double)pairs->slots);
        for (; slot < view_stored_row(pairs, position).end; slot++) {
            if (!run_continues(run) ||
                !read_distance(run, &traversal, pairs->indices[slot], &distances[slot])) {
                return false;
            }
        }
    }
    return true;
}
