#include "proto/request/array.h"

#include <inttypes.h>

#include "engine/graph/array.h"

/* Moves bytes from the piece to `pending`, and returns whether that now has `wanted`. */
static bool gather(ArrayReader *reader, size_t wanted, const char **bytes, size_t *count) {
    if (reader->pending_bytes < wanted) {
        size_t taken = min_u64(*count, wanted - reader->pending_bytes);
        memcpy(reader->pending + reader->pending_bytes, *bytes, taken);
        reader->pending_bytes += taken;
        *bytes += taken;
        *count -= taken;
    }
    return reader->pending_bytes >= wanted;
}

bool array_take_header(Run *run, ArrayReader *reader, const char **bytes, size_t *count) {
    if (!gather(reader, NPY_OPENING_BYTES, bytes, count)) {
        return true;
    }
    size_t length = npy_header_bytes(reader->pending, NPY_OPENING_BYTES, &run->error);
    if (length == 0 || !gather(reader, length, bytes, count)) {
        return length > 0;
    }
    reader->pending_bytes = 0;
    reader->type = TYPE_DECLARED;
    reader->has_header = npy_parse_header(reader->pending, length, &reader->header, &run->error) &&
                         npy_number_type(reader->header.dtype, &reader->type, &run->error);
    return reader->has_header;
}

static uint64_t data_bytes(const ArrayReader *reader) {
    return reader->header.count * reader->header.dtype.size;
}

static bool check_data_bytes(const ArrayReader *reader, uint64_t found, Error *error) {
    if (found < data_bytes(reader)) {
        return fail(error, STATUS_BAD_FILE,
                    "the .npy file is cut off: it has %" PRIu64 " of its array's %" PRIu64
                    " bytes; with curl, send it with `--data-binary @FILE`",
                    found, data_bytes(reader));
    }
    return found == data_bytes(reader) ||
           fail(error, STATUS_BAD_FILE, "the .npy file goes on after its array");
}

bool array_begin_values(Run *run, ArrayReader *reader, uint64_t file_bytes, Device *device) {
    const NpyHeader *header = &reader->header;
    if (file_bytes != UINT64_MAX &&
        !check_data_bytes(reader, file_bytes - header->data_offset, &run->error)) {
        return false;
    }
    return upload_begin(run, &reader->values, device, header->count * type_size(reader->type));
}

static bool convert(Run *run, ArrayReader *reader, const char *bytes, uint64_t first,
                    uint64_t count) {
    NpyDtype dtype = reader->header.dtype;
    NpyItems items = {dtype, bytes, dtype.size, count, first};
    return npy_convert(run, items, reader->type,
                       reader->values.host + first * type_size(reader->type));
}

static bool convert_piece(Run *run, ArrayReader *reader, const char *bytes, size_t count) {
    size_t size = reader->header.dtype.size;
    uint64_t next = reader->received / size;
    if (reader->pending_bytes > 0) {
        if (!gather(reader, size, &bytes, &count)) {
            return true;
        }
        if (!convert(run, reader, reader->pending, next++, 1)) {
            return false;
        }
    }
    reader->pending_bytes = count % size;
    memcpy(reader->pending, bytes + count - count % size, count % size);
    return convert(run, reader, bytes, next, count / size);
}

bool array_take_values(Run *run, ArrayReader *reader, const char *bytes, size_t count) {
    if (count > data_bytes(reader) - reader->received) {
        return check_data_bytes(reader, reader->received + count, &run->error);
    }
    if (npy_is_native(reader->header.dtype, reader->type)) {
        memcpy(reader->values.host + reader->received, bytes, count);
    } else if (!convert_piece(run, reader, bytes, count)) {
        return false;
    }
    reader->received += count;
    uint64_t whole_items = reader->received / reader->header.dtype.size;
    return upload_advance(run, &reader->values, whole_items * type_size(reader->type));
}

Graph *array_of_values(Run *run, const ArrayReader *reader, Buffer *values) {
    const NpyHeader *header = &reader->header;
    bool is_by_column = header->cols == 1 || header->fortran_order;
    uint32_t rows = (uint32_t)(is_by_column ? header->cols : header->rows);
    uint32_t cols = (uint32_t)(is_by_column ? header->rows : header->cols);
    SCOPED_MATRIX *matrix = values ? array_matrix(run, values, reader->type, rows, cols)
                                   : matrix_constant(run, rows, cols, scalar_zero(reader->type));
    return header->cols == 1 ? graph_wrap(run, matrix, NULL, NULL) : array_operand(run, matrix);
}

Graph *array_finish(Run *run, ArrayReader *reader) {
    if (!reader->has_header) { /* The parser says what is wrong with so few bytes. */
        npy_parse_header(reader->pending, reader->pending_bytes, &reader->header, &run->error);
        return NULL;
    }
    if (!check_data_bytes(reader, reader->received, &run->error)) {
        return NULL;
    }
    SCOPED_BUFFER *values = upload_finish(run, &reader->values);
    return values ? array_of_values(run, reader, values) : NULL;
}

void array_free(ArrayReader *reader) {
    upload_free(&reader->values);
}
