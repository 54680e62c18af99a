#include "engine/ops/operands.h"

Matrix *matrix_as_operand(Run *run, Matrix *matrix, bool values_are_read, bool transpose) {
    SCOPED_MATRIX *read = values_are_read ? matrix_retain(matrix) : matrix_pattern(run, matrix);
    return transpose ? matrix_transpose(run, read) : matrix_retain(read);
}

Matrix *typed_operand(Run *run, Matrix *matrix, bool values_are_read, bool transpose, Type type) {
    SCOPED_MATRIX *oriented = matrix_as_operand(run, matrix, values_are_read, transpose);
    return matrix_cast(run, oriented, type);
}

Signature signature_for(Semiring semiring, Type type, bool estimate) {
    return estimate ? (Signature){semiring, TYPE_INT64, TYPE_INT64, TYPE_FP64}
                    : signature_of(semiring, type);
}

static bool build_stored_rows(Run *run, Matrix *source, const void *unused, Derived *derived) {
    (void)unused;
    Matrix *rows = matrix_alias(run, source);
    derived->matrix = rows;
    if (!rows) {
        return false;
    }
    rows->format = FORMAT_SPARSE;
    rows->rows = source->stored_rows;
    rows->symmetric = false;
    rows->loop_free = false;
    matrix_set_component(rows, COMPONENT_ROW_LIST, NULL);
    matrix_set_component(rows, COMPONENT_ROW_HASH, NULL);
    return true;
}

Matrix *stored_rows_of(Run *run, Matrix *matrix) {
    DerivedKey key = {.name = "stored_rows"};
    return derive_structure(run, matrix, key, build_stored_rows, NULL);
}

Matrix *columns_by_row_number(Run *run, Matrix *vector, const Matrix *matrix) {
    if (matrix->format != FORMAT_HYPERSPARSE) {
        return matrix_retain(vector);
    }
    Relabel to_rows = {1, matrix->rows, .col_map = matrix->components[COMPONENT_ROW_LIST]};
    return matrix_relabel(run, vector, &to_rows);
}

Matrix *rows_by_row_number(Run *run, Matrix *result, const Matrix *matrix) {
    if (!result || matrix->format != FORMAT_HYPERSPARSE) {
        return matrix_retain(result);
    }
    Relabel to_rows = {matrix->rows, result->cols,
                       .row_map = matrix->components[COMPONENT_ROW_LIST]};
    return matrix_relabel(run, result, &to_rows);
}

bool triangles_from_sums(Run *run, Matrix *sums, uint64_t *total, Matrix **by_vertex) {
    Scalar sum;
    if (!matrix_reduce(run, sums, MONOID_PLUS, &sum)) {
        return false;
    }
    *total = (uint64_t)sum.as.int64 / (by_vertex ? 6 : 1);
    if (!by_vertex) {
        return true;
    }
    Scalar zero = scalar_int64(0);
    SCOPED_MATRIX *twos = matrix_constant(run, 1, sums->cols, scalar_int64(2));
    SCOPED_MATRIX *doubled = matrix_values_at(run, twos, sums, LOOKUP_ENTRY, &zero);
    *by_vertex = matrix_ewise(run, doubled, twos, MULTIPLY_DIV, false, TYPE_INT64);
    return *by_vertex != NULL;
}
