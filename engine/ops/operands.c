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
    return estimate ? (Signature){semiring, TYPE_INT64, TYPE_FP64} : signature_of(semiring, type);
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
    const Component dropped[] = {COMPONENT_ROW_LIST, COMPONENT_ROW_HASH};
    for (size_t i = 0; i < COUNT_OF(dropped); i++) {
        buffer_release(rows->components[dropped[i]]);
        rows->components[dropped[i]] = NULL;
    }
    return true;
}

Matrix *stored_rows_of(Run *run, Matrix *matrix) {
    DerivedKey key = {.name = "stored_rows"};
    if (!matrix_is_iso(matrix)) {
        return derive_matrix(run, matrix, key, build_stored_rows, NULL);
    }
    SCOPED_MATRIX *pattern = matrix_pattern(run, matrix);
    SCOPED_MATRIX *rows = derive_matrix(run, pattern, key, build_stored_rows, NULL);
    return rows ? matrix_with_iso(run, rows, matrix->iso_value) : NULL;
}
