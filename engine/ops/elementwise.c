/* Element-wise operations and reductions. */
#include <math.h>

#include "engine/ops/ops.h"

Matrix *matrix_ewise(Run *run, Matrix *a, Matrix *b, Multiply multiply, bool is_union, Type type) {
    SCOPED_MATRIX *left = matrix_cast(run, a, type);
    SCOPED_MATRIX *right = matrix_cast(run, b, type);
    if (!left || !right) {
        return NULL;
    }
    /* Beside a dense operand, the other can afford to be dense too. */
    if (format_is_dense(left->format) != format_is_dense(right->format) &&
        !(matrix_replace(&left, matrix_as_dense(run, left)) &&
          matrix_replace(&right, matrix_as_dense(run, right)))) {
        return NULL;
    }
    Matrix *result = run->device->backend->ewise(run, left, right, multiply, is_union);
    if (result) {
        result->symmetric = a->symmetric && b->symmetric;
        result->loop_free = a->loop_free && b->loop_free;
    }
    return result;
}

static Scalar sum_of_nothing(Monoid monoid, Type type) {
    switch (monoid) {
    case MONOID_TIMES:
    case MONOID_LAND:
        return scalar_cast(scalar_bool(true), type);
    case MONOID_MIN:
        return scalar_cast(scalar_fp64(INFINITY), type);
    case MONOID_MAX:
        return type == TYPE_BOOL ? scalar_bool(false) : scalar_cast(scalar_fp64(-INFINITY), type);
    default:
        return scalar_zero(type);
    }
}

bool matrix_reduce(Run *run, Matrix *matrix, Monoid monoid, Scalar *sum) {
    if (!matrix) {
        return false;
    }
    if (matrix->entries == 0) {
        *sum = sum_of_nothing(monoid, matrix->type);
        return true;
    }
    return run->device->backend->reduce(run, matrix, monoid, sum);
}

Matrix *matrix_reduce_rows(Run *run, Matrix *matrix, Monoid monoid) {
    if (!matrix) {
        return NULL;
    }
    SCOPED_MATRIX *ones = matrix_constant(run, 1, matrix->cols, scalar_bool(true));
    SpmvOptions options = {
        .semiring = {monoid, MULTIPLY_FIRST}, .type = matrix->type, .deterministic = true};
    return matrix_spmv(run, matrix, ones, &options);
}
