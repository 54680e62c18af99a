/* Functions of each entry, and reductions. */
#include "engine/algebra/arithmetic.h"
#include "engine/algebra/function.h"
#include "engine/ops/distributed_ops.h"
#include "engine/ops/slots_steps.h"

Matrix *matrix_apply(Run *run, Matrix *matrix, Unary unary) {
    if (!matrix || unary == UNARY_IDENTITY) {
        return matrix_retain(matrix);
    }
    run_note_kernel(run, "apply");
    if (matrix_is_iso(matrix) || unary == UNARY_ONE) {
        return matrix_with_iso(run, matrix, scalar_apply(unary, matrix->iso_value));
    }
    SCOPED_BUFFER *values = buffer_create(run, matrix_slots(matrix), type_size(matrix->type));
    bool done = values && RUN_STEP(apply_to_values, run, matrix, unary, buffer_data(values));
    return done ? matrix_with_values(run, matrix, matrix->type, values) : NULL;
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
        *sum = semiring.own_monoid ? semiring.own_monoid->identity
                                   : scalar_empty_sum(semiring.monoid, matrix->type);
        return true;
    }
    return matrix->distribution ? distributed_sum(run, matrix, semiring, sum)
                                : run->device->backend->reduce(run, matrix, semiring, sum);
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
