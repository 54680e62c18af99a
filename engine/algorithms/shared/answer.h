/* Reading an algorithm's options, and making its result. */
#pragma once

#include "engine/algorithms/each.h"

/* Leaves *value, the default, as it is if the option is NOT_GIVEN. */
bool integer_option(Run *run, const char *field, int64_t given, int64_t least, int64_t *value);

/* A private full vector with its values unset, or NULL. */
Matrix *vector_create(Run *run, Type type, uint32_t length);

/* The address of a private matrix's values. */
static inline void *values_of(Matrix *matrix) {
    return buffer_data(matrix->components[COMPONENT_VALUES]);
}

/* Each entry times a number, in the number's type. */
Matrix *vector_scale(Run *run, Matrix *vector, Scalar factor);

/* These set result->whole, and return false for a NULL matrix. */
bool answer_by_vertex(Run *run, const Question *question, Matrix *vector, Result *result);
bool answer_by_pair(Run *run, const Question *question, Matrix *matrix, Result *result);
/* The values are vertices. */
bool answer_with_labels(Run *run, const Question *question, Matrix *vector, Result *result);
