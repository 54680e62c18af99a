/* A .npy array of two dimensions as a full matrix. */
#include "engine/graph/array.h"
#include "engine/io/npy/stream.h"
#include "engine/ops/ops.h"

Matrix *npy_read_matrix(InputStream *stream, const NpyHeader *header, Type type) {
    Run *run = stream->run;
    if (header->ndim != 2) {
        fail(&run->error, STATUS_INVALID, "a matrix has two dimensions, and the array has %d%s",
             header->ndim,
             header->ndim == 1 ? "; reshape it to one column, or send it as a vector" : "");
        return NULL;
    }
    if (!npy_number_type(header->dtype, &type, &run->error) ||
        !array_check_shape(header->rows, header->cols, &run->error)) {
        return NULL;
    }
    void *values = npy_read_values(stream, header, type);
    SCOPED_BUFFER *buffer =
        values ? buffer_adopt(run, values, header->count, type_size(type)) : NULL;
    uint32_t rows = (uint32_t)header->rows;
    uint32_t cols = (uint32_t)header->cols;
    if (!header->fortran_order) {
        return array_matrix(run, buffer, type, rows, cols);
    }
    SCOPED_MATRIX *by_column = array_matrix(run, buffer, type, cols, rows);
    return matrix_transpose(run, by_column);
}

Graph *matrix_from_npy_bytes(Run *run, const void *bytes, size_t length) {
    UnreadBytes unread = {bytes, length};
    InputStream stream = {.run = run, .source = source_of_bytes(&unread)};
    NpyHeader header = {0};
    SCOPED_MATRIX *matrix =
        npy_read_header(&stream, &header) ? npy_read_matrix(&stream, &header, TYPE_DECLARED) : NULL;
    return array_operand(run, matrix);
}
