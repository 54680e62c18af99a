/* Shortest paths with negative weights, for sssp.
 *
 * Round k relaxes the edges of the vertices that the last round improved, and leaves each vertex
 * with its shortest path of up to k edges. A cycle among the parents is negative, and one appears
 * by round n if the source reaches any negative cycle. */
#include "engine/algorithms/bellman_ford_steps.h"
#include "engine/algorithms/shared/named_cycle.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/ops/ops.h"

static bool check_outcome(Run *run, const SignedSearch *search, const Ids *ids,
                          SignedOutcome outcome) {
    if (outcome.on_cycle != NO_INDEX) {
        return refuse_cycle(run, search->parents, ids, outcome.on_cycle,
                            "graph: a source reaches a negative cycle, so no path through it is "
                            "shortest");
    }
    bool is_float = type_is_float(search->weights->type);
    return !outcome.has_overflowed ||
           check_distance(run, is_float ? scalar_fp64(INFINITY) : scalar_int64(-1));
}

bool search_signed(Run *run, Matrix *matrix, const Ids *ids, Traversal *traversal) {
    SCOPED_BUFFER *own_parents =
        buffer_create(run, traversal->parents ? 0 : traversal->vertices, sizeof(uint32_t));
    SCOPED_MATRIX *weights = own_parents ? matrix_cast(run, matrix, traversal->rows->type) : NULL;
    if (!weights) {
        return false;
    }
    SCOPED_OWN_ROWS own = {0};
    bool is_part = partition_applies(run, weights);
    if (is_part && !partition_rows(run, weights, &own)) {
        return false;
    }
    for (uint32_t row = 0; row < traversal->source_count; row++) {
        SignedSearch search = {.weights = is_part ? own.matrix : weights,
                               .is_part = is_part,
                               .first_vertex = own.first,
                               .source = traversal->sources[row],
                               .reached = traversal_reached(traversal, row),
                               .distances = traversal_values(traversal, row),
                               .parents = traversal->parents ? traversal_parents(traversal, row)
                                                             : buffer_data(own_parents)};
        SignedOutcome outcome = {0};
        if (!RUN_STEP(signed_paths, run, &search, &outcome) ||
            !check_outcome(run, &search, ids, outcome)) {
            return false;
        }
        traversal->rows->entries += outcome.reached;
        run_progress_outer(run, (row + 1.0) / traversal->source_count);
    }
    return true;
}
