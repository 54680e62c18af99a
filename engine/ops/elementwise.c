/* Element-wise operations and reductions. */
#include "engine/algebra/arithmetic.h"
#include "engine/algebra/function.h"
#include "engine/ops/ops.h"

Matrix *matrix_pair_up(Run *run, Matrix *a, Matrix *b, Pairing pairing, Type type) {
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
    pairing.fill[0] = scalar_cast(pairing.fill[0], type);
    pairing.fill[1] = scalar_cast(pairing.fill[1], type);
    SCOPED_MATRIX *result = run->device->backend->ewise(run, left, right, &pairing);
    if (result) {
        result->symmetric = a->symmetric && b->symmetric;
        result->loop_free = a->loop_free && b->loop_free;
    }
    return matrix_cast(run, result, multiply_is_comparison(pairing.multiply) ? TYPE_BOOL : type);
}

Matrix *matrix_ewise(Run *run, Matrix *a, Matrix *b, Multiply multiply, bool is_union, Type type) {
    return matrix_pair_up(run, a, b, (Pairing){.multiply = multiply, .is_union = is_union}, type);
}

Matrix *matrix_map(Run *run, Mapping mapping) {
    if (failed(&run->error)) {
        return NULL;
    }
    const Function *function = mapping.function;
    SCOPED_MATRIX *a = function->reads & READS_X ? matrix_cast(run, mapping.a, function->x.type)
                                                 : matrix_pattern(run, mapping.a);
    SCOPED_MATRIX *b =
        function->reads & READS_Y ? matrix_cast(run, mapping.b, function->y.type) : NULL;
    mapping.a = a;
    mapping.b = b;
    return failed(&run->error) ? NULL : run->device->backend->map(run, &mapping);
}

bool matrix_sum(Run *run, Matrix *matrix, Semiring semiring, Scalar *sum) {
    if (!matrix) {
        return false;
    }
    if (matrix->entries == 0) {
        *sum = semiring.monoid == MONOID_OWN ? semiring.own_monoid->identity
                                             : scalar_empty_sum(semiring.monoid, matrix->type);
        return true;
    }
    return run->device->backend->reduce(run, matrix, semiring, sum);
}

bool matrix_reduce(Run *run, Matrix *matrix, Monoid monoid, Scalar *sum) {
    return matrix_sum(run, matrix, semiring_of(monoid, MULTIPLY_FIRST), sum);
}

Matrix *matrix_sum_to_matrix(Run *run, Matrix *matrix, Semiring semiring) {
    Scalar sum;
    if (!matrix_sum(run, matrix, semiring, &sum)) {
        return NULL;
    }
    return matrix->entries > 0 ? matrix_constant(run, 1, 1, sum)
                               : matrix_empty(run, sum.type, 1, 1);
}

Matrix *matrix_sum_rows(Run *run, Matrix *matrix, Semiring semiring) {
    if (!matrix) {
        return NULL;
    }
    SCOPED_MATRIX *ones = matrix_constant(run, 1, matrix->cols, scalar_bool(true));
    SpmvOptions options = {.semiring = semiring_with_multiply(semiring, MULTIPLY_FIRST),
                           .type = matrix->type,
                           .deterministic = true};
    return matrix_spmv(run, matrix, ones, &options);
}

Matrix *matrix_reduce_rows(Run *run, Matrix *matrix, Monoid monoid) {
    return matrix_sum_rows(run, matrix, semiring_of(monoid, MULTIPLY_FIRST));
}
