#include "engine/algorithms/shared/answer.h"

#include <inttypes.h>

#include "engine/ops/ops.h"

bool integer_option(Run *run, const char *field, int64_t given, int64_t least, int64_t *value) {
    if (given == NOT_GIVEN) {
        return true;
    }
    if (given < least) {
        return fail(&run->error, STATUS_INVALID, "%s: must be %" PRId64 " or more, not %" PRId64,
                    field, least, given);
    }
    *value = given;
    return true;
}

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

bool answer_by_vertex(Run *run, const Question *question, Matrix *vector, Result *result) {
    result->whole = graph_wrap(run, vector, NULL, question->ids);
    return result->whole != NULL;
}

bool answer_by_pair(Run *run, const Question *question, Matrix *matrix, Result *result) {
    result->whole = graph_wrap(run, matrix, question->ids, question->ids);
    return result->whole != NULL;
}

bool answer_with_labels(Run *run, const Question *question, Matrix *vector, Result *result) {
    if (!answer_by_vertex(run, question, vector, result)) {
        return false;
    }
    result->whole->labels = ids_retain(question->ids);
    return true;
}
