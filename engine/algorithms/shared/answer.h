/* Making an algorithm's result. */
#pragma once

#include "engine/algorithms/shared/record.h"

/* Each entry times a number, in the number's type. */
Matrix *vector_scale(Run *run, Matrix *vector, Scalar factor);

/* These set result->whole, and return false for a NULL matrix. */
bool answer_by_vertex(Run *run, const OperationInput *input, Matrix *vector, Result *result);
bool answer_by_pair(Run *run, const OperationInput *input, Matrix *matrix, Result *result);
/* The values are vertices. */
bool answer_with_labels(Run *run, const OperationInput *input, Matrix *vector, Result *result);
