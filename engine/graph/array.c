#include "engine/graph/array.h"

#include <inttypes.h>

bool array_check_shape(uint64_t rows, uint64_t cols, Error *error) {
    if (rows == 0 || cols == 0) {
        return fail(error, STATUS_INVALID, "the array must have at least one row and one column");
    }
    return (rows <= MAX_DIMENSION && cols <= MAX_DIMENSION) ||
           fail(error, STATUS_TOO_LARGE,
                "the array is past the limit of %" PRIu32 " rows or columns", MAX_DIMENSION);
}

Matrix *array_matrix(Run *run, Buffer *values, Type type, uint32_t rows, uint32_t cols) {
    Matrix *matrix = values ? matrix_create(run, FORMAT_FULL, type, rows, cols) : NULL;
    if (matrix) {
        matrix->entries = matrix_slots(matrix);
        matrix->components[COMPONENT_VALUES] = buffer_retain(values);
    }
    return matrix;
}

Graph *array_operand(Run *run, Matrix *matrix) {
    SCOPED_IDS *rows = matrix ? ids_by_position(run, matrix->rows) : NULL;
    SCOPED_IDS *cols = rows ? ids_by_position(run, matrix->cols) : NULL;
    return cols ? graph_wrap(run, matrix, rows, cols) : NULL;
}
