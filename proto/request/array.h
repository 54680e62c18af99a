/* A .npy array of numbers that is taken in as it arrives, in pieces of any size. */
#pragma once

#include "engine/device/upload.h"
#include "engine/io/npy.h"

/* A zeroed one is ready. Every call needs a run on the host, and fails through it. */
typedef struct {
    NpyHeader header;
    Type type;
    bool has_header;

    /* The header until it is whole, and then an item that is split between two pieces. */
    char pending[NPY_MAX_HEADER_BYTES];
    size_t pending_bytes;
    Upload values;
    uint64_t received; /* Bytes after the header. */
} ArrayReader;

/* Takes from the front of a piece until it `has_header`. */
bool array_take_header(Run *run, ArrayReader *reader, const char **bytes, size_t *count);

/* Makes room for the values, which `device` is likely to read. The caller has checked the shape.
 * `file_bytes` is the size of the whole file, or UINT64_MAX if that is not known. */
bool array_begin_values(Run *run, ArrayReader *reader, uint64_t file_bytes, Device *device);
bool array_take_values(Run *run, ArrayReader *reader, const char *bytes, size_t count);

/* One column is a vector with no ids. More are a matrix, which is the array's transpose if the file
 * is in Fortran's order. */
Graph *array_finish(Run *run, ArrayReader *reader);
void array_free(ArrayReader *reader);

/* The same over these values. With NULL they are all zero, and take no memory. */
Graph *array_of_values(Run *run, const ArrayReader *reader, Buffer *values);
