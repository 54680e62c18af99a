#include "engine/algorithms/shared/answer.h"

#include "engine/ops/ops.h"

Matrix *vector_create(Run *run, Type type, uint32_t length) {
    SCOPED_MATRIX *vector = matrix_create(run, FORMAT_FULL, type, 1, length);
    if (!vector || !matrix_allocate(run, vector, COMPONENT_VALUES, length, type_size(type))) {
        return NULL;
    }
    vector->entries = length;
    return matrix_retain(vector);
}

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
