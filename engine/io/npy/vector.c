#include "engine/io/vector.h"

#include <inttypes.h>

#include "engine/base/integer.h"
#include "engine/io/npy/stream.h"

/* A row or a column will do. */
static bool check_vector(const NpyHeader *header, Error *error) {
    if (!header->is_vector) {
        return fail(error, STATUS_INVALID,
                    "the array has more than one dimension; a vector has one");
    }
    return header->count <= MAX_DIMENSION ||
           fail(error, STATUS_TOO_LARGE, "the array is past the limit of %" PRIu32 " values",
                MAX_DIMENSION);
}

Graph *vector_from_npy(Run *run, ByteSource source, Ids *ids_from, Type type) {
    Stream stream = {.run = run, .source = source};
    NpyHeader header = {0};
    Type own = TYPE_AUTO;
    if (!npy_read_header(&stream, &header) || !npy_number_type(header.dtype, &own, &run->error) ||
        !check_vector(&header, &run->error)) {
        return NULL;
    }
    type = type == TYPE_AUTO ? own : type;
    void *values = npy_read_values(&stream, &header, type);
    return values ? vector_from_array(run, values, header.count, type, ids_from, "npy") : NULL;
}

typedef struct {
    const char *bytes;
    size_t length;
} Unread;

static int64_t read_memory(void *context, void *destination, size_t capacity, Error *unused) {
    (void)unused;
    Unread *unread = context;
    size_t count = min_u64(capacity, unread->length);
    if (count > 0) {
        memcpy(destination, unread->bytes, count);
        *unread = (Unread){unread->bytes + count, unread->length - count};
    }
    return (int64_t)count;
}

Graph *vector_from_npy_bytes(Run *run, const void *bytes, size_t length, Ids *ids_from, Type type) {
    Unread unread = {bytes, length};
    return vector_from_npy(run, (ByteSource){read_memory, &unread}, ids_from, type);
}
