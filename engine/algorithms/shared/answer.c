#include "engine/algorithms/shared/answer.h"

#include "engine/ops/ops.h"

Matrix *vector_scale(Run *run, Matrix *vector, Scalar factor) {
    SCOPED_MATRIX *factors = vector ? matrix_constant(run, 1, vector->cols, factor) : NULL;
    return matrix_ewise(run, vector, factors, MULTIPLY_TIMES, false, factor.type);
}

bool answer_by_vertex(Run *run, const OperationInput *input, Matrix *vector, Result *result) {
    result->whole = graph_wrap(run, vector, NULL, input->ids);
    return result->whole != NULL;
}

bool answer_by_pair(Run *run, const OperationInput *input, Matrix *matrix, Result *result) {
    result->whole = graph_wrap(run, matrix, input->ids, input->ids);
    return result->whole != NULL;
}

bool answer_with_labels(Run *run, const OperationInput *input, Matrix *vector, Result *result) {
    if (!answer_by_vertex(run, input, vector, result)) {
        return false;
    }
    result->whole->labels = ids_retain(input->ids);
    return true;
}
