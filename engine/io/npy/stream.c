#include "engine/io/npy/stream.h"

#include "engine/base/integer.h"
#include "engine/device/memory.h"

enum { BATCH_BYTES = 1 << 16 };

bool npy_read_exactly(InputStream *stream, void *destination, size_t bytes) {
    return input_read(stream, destination, bytes) == (int64_t)bytes ||
           npy_cut_off(&stream->run->error);
}

bool npy_read_header(InputStream *stream, NpyHeader *header) {
    Error *error = &stream->run->error;
    char bytes[NPY_MAX_HEADER_BYTES];
    int64_t got = input_read(stream, bytes, NPY_OPENING_BYTES);
    size_t length = got < 0 ? 0 : npy_header_bytes(bytes, got, error);
    return length > 0 && npy_read_exactly(stream, bytes + got, length - got) &&
           npy_parse_header(bytes, length, header, error);
}

bool npy_read_end(InputStream *stream) {
    char extra = 0;
    return input_read(stream, &extra, 1) == 0 ||
           fail(&stream->run->error, STATUS_BAD_FILE, "the .npy file goes on after its array");
}

/* TYPE_AUTO stands for the items as they are. */
static size_t item_size(NpyDtype dtype, Type type) {
    return type == TYPE_AUTO ? dtype.size : type_size(type);
}

/* Reads the values from position `begin` to `end` into the start of `values`. */
static bool read_range(InputStream *stream, NpyDtype dtype, Type type, char *values, uint64_t begin,
                       uint64_t end) {
    size_t size = item_size(dtype, type);
    if (type == TYPE_AUTO || npy_is_native(dtype, type)) {
        return npy_read_exactly(stream, values, (end - begin) * size);
    }
    char batch[BATCH_BYTES];
    NpyItems items = {.dtype = dtype, .bytes = batch, .stride = dtype.size};
    for (items.first = begin; items.first < end; items.first += items.count) {
        items.count = min_u64(BATCH_BYTES / dtype.size, end - items.first);
        if (!npy_read_exactly(stream, batch, items.count * dtype.size) ||
            !npy_convert(stream->run, items, type, values + (items.first - begin) * size)) {
            return false;
        }
    }
    return true;
}

/* Memory grows with the bytes that arrive, never on the header's word. */
void *npy_read_values(InputStream *stream, const NpyHeader *header, Type type) {
    size_t size = item_size(header->dtype, type);
    char *values = NULL;
    uint64_t done = 0;
    do {
        uint64_t capacity = min_u64(header->count, max_u64(divide_up(BATCH_BYTES, size), 4 * done));
        void *larger = memory_resize(stream->run, values, capacity, size);
        values = larger ? larger : values;
        if (!larger ||
            !read_range(stream, header->dtype, type, values + done * size, done, capacity)) {
            memory_free(values);
            return NULL;
        }
        done = capacity;
    } while (done < header->count);
    if (!npy_read_end(stream)) {
        memory_free(values);
        return NULL;
    }
    return values;
}

bool npy_spool_values(InputStream *stream, const NpyHeader *header, Type type, Spool *spool) {
    Scalar values[BATCH_BYTES / sizeof(Scalar)]; /* Aligned for any type. */
    size_t size = type_size(type);
    for (uint64_t done = 0; done < header->count;) {
        uint64_t count = min_u64(COUNT_OF(values), header->count - done);
        if (!read_range(stream, header->dtype, type, (char *)values, done, done + count) ||
            !spool_append(spool, values, count * size)) {
            return false;
        }
        done += count;
    }
    return npy_read_end(stream);
}

static int64_t read_memory(void *context, void *destination, size_t capacity, Error *unused) {
    (void)unused;
    UnreadBytes *unread = context;
    size_t count = min_u64(capacity, unread->length);
    if (count > 0) {
        memcpy(destination, unread->bytes, count);
        *unread = (UnreadBytes){unread->bytes + count, unread->length - count};
    }
    return (int64_t)count;
}

ByteSource source_of_bytes(UnreadBytes *unread) {
    return (ByteSource){read_memory, unread};
}
