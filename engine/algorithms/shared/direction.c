#include "engine/algorithms/shared/direction.h"

#include "engine/algorithms/shared/forms.h"
#include "engine/ops/convert.h"

const char *const DIRECTION_NAMES[DIRECTION_COUNT] = {"out", "in", "both"};

static bool build_lighter_way(Run *run, Matrix *weights, const void *argument, Derived *derived) {
    (void)argument;
    SCOPED_PINS(run); /* The transpose is not read again. */
    SCOPED_MATRIX *transpose = matrix_transpose(run, weights);
    SCOPED_MATRIX *least = matrix_ewise(run, weights, transpose, MULTIPLY_MIN, true, weights->type);
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, least);
    derived->matrix = sparse ? alias_as_symmetric(run, sparse) : NULL;
    return derived->matrix != NULL;
}

Matrix *followed_form(Run *run, Matrix *matrix, EdgeDirection direction) {
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, matrix);
    if (!sparse || sparse->symmetric || direction == DIRECTION_OUT) {
        return matrix_retain(sparse);
    }
    if (direction == DIRECTION_IN) {
        SCOPED_MATRIX *transpose = matrix_transpose(run, sparse);
        return matrix_as_sparse(run, transpose);
    }
    if (matrix_is_iso(sparse)) {
        SCOPED_MATRIX *undirected = undirected_form(run, sparse);
        return undirected ? matrix_with_iso(run, undirected, sparse->iso_value) : NULL;
    }
    return derive_matrix(run, sparse, (DerivedKey){.name = "lighter_way"}, build_lighter_way, NULL);
}

bool find_undirected(Run *run, const OperationInput *input, bool *is_undirected) {
    const Operand *operand = input->parameters;
    *is_undirected = !operand->graph->directed;
    if (!*is_undirected || input->matrix->symmetric) {
        return true;
    }
    SCOPED_MATRIX *transpose = matrix_transpose(run, input->matrix);
    uint64_t changes = 0;
    bool compared = transpose && matrix_count_changes(run, input->matrix, transpose, &changes);
    *is_undirected = changes == 0;
    return compared;
}
