#include "engine/algorithms/shared/chances.h"

#include "engine/algorithms/shared/forms.h"
#include "engine/device/memory.h"

static bool build_both_ways(Run *run, Matrix *weights, const void *argument, Derived *derived) {
    (void)argument;
    SCOPED_PINS(run); /* The transpose is not read again. */
    SCOPED_MATRIX *sum = add_transpose(run, weights, TYPE_FP64);
    derived->matrix = matrix_as_sparse(run, sum);
    return derived->matrix != NULL;
}

static bool find_extremes(Run *run, Matrix *weights, const void *argument, Derived *derived) {
    (void)argument;
    Scalar least;
    Scalar most;
    if (!matrix_reduce(run, weights, MONOID_MIN, &least) ||
        !matrix_reduce(run, weights, MONOID_MAX, &most)) {
        return false;
    }
    derived->numbers[0] = scalar_to_double(least) == 0;
    derived->numbers[1] = scalar_to_double(most) == INFINITY;
    return true;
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
    DerivedKey key = {.name = "weight_extremes"};
    const Derived *extremes = weights ? derive(run, weights, key, find_extremes, NULL) : NULL;
    if (!extremes) {
        return NULL;
    }
    bool has_zero = extremes->numbers[0];
    bool has_infinity = extremes->numbers[1];
    if (has_infinity) {
        fail(&run->error, STATUS_INVALID,
             "graph: a weight is infinite, so it gives no probability; leave such entries out "
             "with `select`");
        return NULL;
    }
    Select nonzero = {SELECT_VALUE, COMPARE_NE, scalar_int64(0)};
    SCOPED_MATRIX *kept = has_zero ? matrix_select(run, weights, nonzero) : matrix_retain(weights);
    return matrix_as_sparse(run, kept);
}

Buffer *find_listed_sources(Run *run, const OperationInput *input, IdList sources,
                            uint64_t *count) {
    SCOPED_MEMORY uint32_t *indices = memory_allocate(run, sources.count, sizeof *indices);
    if (!indices) {
        return NULL;
    }
    *count = 0;
    for (size_t i = 0; i < sources.count; i++) {
        uint32_t *index = &indices[*count];
        if (!find_or_skip(run, input->ids, sources.items[i], "sources", input->missing, index)) {
            return NULL;
        }
        *count += *index != NO_INDEX;
    }
    return buffer_from_host(run, indices, *count, sizeof *indices);
}
