#include "engine/algorithms/shared/chances.h"

#include "engine/algorithms/shared/forms.h"
#include "engine/device/memory.h"
#include "engine/graph/ids_lookup.h"

static bool build_both_ways(Run *run, Matrix *weights, const void *argument, Derived *derived) {
    (void)argument;
    SCOPED_PINS(run); /* The transpose is not read again. */
    SCOPED_MATRIX *sum = add_transpose(run, weights, TYPE_FP64);
    derived->matrix = matrix_as_sparse(run, sum);
    return derived->matrix != NULL;
}

static Matrix *weights_to_follow(Run *run, Matrix *matrix, EdgeDirection direction) {
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, matrix);
    if (!sparse || !check_weights(run, sparse, "graph", &(double){0})) {
        return NULL;
    }
    if (direction != DIRECTION_BOTH || sparse->symmetric) {
        return followed_form(run, sparse, direction);
    }
    return derive_matrix(run, sparse, (DerivedKey){.name = "both_ways"}, build_both_ways, NULL);
}

Matrix *chances_form(Run *run, Matrix *matrix, EdgeDirection direction, bool weighted) {
    if (!weighted) {
        SCOPED_MATRIX *pattern = directed_form(run, matrix);
        return followed_form(run, pattern, direction);
    }
    SCOPED_MATRIX *weights = weights_to_follow(run, matrix, direction);
    WeightSummary summary;
    double heaviest = 0;
    if (!weights || !summarise_weights(run, weights, &summary) ||
        !heaviest_weight(run, weights, &heaviest)) {
        return NULL;
    }
    if (heaviest == INFINITY) {
        fail(&run->error, STATUS_INVALID,
             "graph: a weight is infinite, so it gives no probability; leave such entries out "
             "with `select`");
        return NULL;
    }
    Select nonzero = {SELECT_VALUE, COMPARE_NE, scalar_int64(0)};
    SCOPED_MATRIX *kept =
        summary.least == 0 ? matrix_select(run, weights, nonzero) : matrix_retain(weights);
    return matrix_as_sparse(run, kept);
}

Buffer *find_listed_sources(Run *run, const OperationInput *input, IdList sources,
                            uint64_t *count) {
    /* A GPU job's other threads are asleep, and waking them takes longer than this many steps. */
    enum { STEPS_TO_WAKE = 1 << 19 };
    SCOPED_MEMORY uint32_t *indices = memory_allocate(run, sources.count, sizeof *indices);
    uint64_t steps = sources.count * ids_search_steps(input->ids);
    Split split = split_steps(run, sources.count, steps);
    if (!run_on_host(run) && steps < STEPS_TO_WAKE) {
        split.threads = 1;
    }
    uint64_t missing = 0;
    if (!indices || !ids_find_each(run, split, input->ids, sources.items, indices, &missing)) {
        return NULL;
    }
    /* In order, so that an error names the first id that is missing. */
    for (size_t i = 0, kept = 0; missing > 0 && i < sources.count; i++) {
        if (indices[i] != NO_INDEX) {
            indices[kept++] = indices[i];
        } else if (input->missing == MISSING_ERROR) {
            find_vertex(run, input->ids, sources.items[i], "sources", &indices[i]);
            return NULL;
        }
    }
    *count = sources.count - missing;
    return buffer_from_host(run, indices, *count, sizeof *indices);
}
