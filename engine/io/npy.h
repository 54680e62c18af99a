/* NumPy's .npy: a magic string, a version, a Python dict that describes the array, and its bytes.
 */
#pragma once

#include "engine/io/load.h"

/* No .npy file is shorter than its opening, which says how long its header is. */
enum {
    NPY_OPENING_BYTES = 12,
    NPY_MAX_HEADER_BYTES = 10012,
    NPY_MAX_FIELDS = MAX_RECORD_FIELDS + 2
};

typedef struct {
    char kind; /* NumPy's: b, i, u, f or c for numbers, S or U for text, and V for a record. */
    bool big_endian;
    uint32_t size; /* In bytes. */
} NpyDtype;

typedef struct {
    char name[32];
    NpyDtype dtype;
    uint32_t offset;
} NpyField;

typedef struct {
    NpyDtype dtype;
    NpyField fields[NPY_MAX_FIELDS]; /* Of a record. */
    int field_count;
    int ndim;
    uint64_t rows;      /* The first dimension, or 1 if there is none. */
    uint64_t cols;      /* The product of the others. */
    uint64_t count;     /* rows * cols; times dtype.size, it fits an int64_t. */
    bool is_vector;     /* At most one dimension is other than 1. */
    bool fortran_order; /* Column after column. */
    size_t data_offset;
} NpyHeader;

/* How many bytes precede the data, from the first `length` bytes of a file: NPY_OPENING_BYTES of
 * them, unless the file is shorter. Returns 0 after failing. */
size_t npy_header_bytes(const void *bytes, size_t length, Error *error);

/* `length` may go past the header. */
bool npy_parse_header(const void *bytes, size_t length, NpyHeader *header, Error *error);

/* Fails unless the array holds numbers. TYPE_DECLARED becomes the dtype's own type, and TYPE_AUTO
 * the narrowest of bool, int32, int64, fp32, fp64 and fc64 that holds it, as far as one does. */
bool npy_number_type(NpyDtype dtype, Type *type, Error *error);

/* Whether items of this dtype already are values of `type`, byte for byte. A bool never is, since
 * its byte may be other than 0 or 1. */
bool npy_is_native(NpyDtype dtype, Type type);

/* One number, at any alignment. */
Scalar npy_decode(NpyDtype dtype, const void *item);

/* Numbers in memory, at any alignment. `first` is the position of the first, for messages. */
typedef struct {
    NpyDtype dtype;
    const void *bytes;
    size_t stride;
    uint64_t count;
    uint64_t first;
} NpyItems;

/* Writes items.count values of `type`, or fails naming the first that does not fit. */
bool npy_convert(Run *run, NpyItems items, Type type, void *values);

/* The field with this name, or NULL. */
const NpyField *npy_field(const NpyHeader *header, const char *name);

/* Reads one field of ids.count records as ids. Their text is made UTF-8 in place, and points into
 * `records`. `first` is the position of the first record, for messages. */
bool npy_read_ids(Run *run, const NpyHeader *header, const NpyField *field, char *records,
                  uint64_t first, IdList ids);

/* A named vector with a copy of a whole file's values. `ids_from` may be NULL. Beside a type that
 * is not given, `type.record` serves only an array of records. Needs a run on the host. */
Graph *vector_from_npy_bytes(Run *run, const void *bytes, size_t length, Ids *ids_from,
                             ValueType type);

/* The same for an array of two dimensions, as one job's operand, in its own type. */
Graph *matrix_from_npy_bytes(Run *run, const void *bytes, size_t length);
