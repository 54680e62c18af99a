/* NumPy's .npy: a magic string, a version, a Python dict that describes the array, and its bytes.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "engine/base/integer.h"
#include "engine/io/stream/stream.h"
#include "engine/io/vector.h"
#include "engine/runtime/memory.h"

enum { MAX_HEADER_BYTES = 10000, BATCH = 8192 };

typedef struct {
    char kind; /* NumPy's: b, i, u or f. */
    size_t size;
    bool big_endian;
    uint64_t count;
} Array;

static bool read_exactly(Stream *stream, void *destination, size_t count) {
    return stream_read(stream, destination, count) == (int64_t)count ||
           fail(&stream->run->error, STATUS_BAD_FILE, "the .npy file is cut off");
}

/* What follows `key` and its colon in the dict, or an empty string. */
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_type(Run *run, const char *header, Array *array) {
    const char *descr = value_of(header, "descr");
    size_t length = strcspn(descr, "'\"");
    if (length != 3 || !strchr("<>|=", descr[0]) ||
        !strstr("b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8", (char[]){descr[1], descr[2], '\0'}) ||
        descr[1] == ' ' || descr[2] == ' ') {
        return fail(&run->error, STATUS_INVALID,
                    "the array's dtype \"%.*s\" is not bool, integer or float; save it as one",
                    (int)min_u64(length, 20), descr);
    }
    array->big_endian = descr[0] == '>';
    array->kind = descr[1];
    array->size = descr[2] - '0';
    return true;
}

/* A row or a column will do: at most one dimension is other than 1. */
static bool parse_shape(Run *run, const char *header, Array *array) {
    const char *at = value_of(header, "shape");
    array->count = 1;
    if (*at != '(') {
        return fail(&run->error, STATUS_BAD_FILE, "the .npy header gives no shape");
    }
    for (at += 1 + strspn(at + 1, " "); *at != ')'; at += strspn(at, "L, ")) {
        if (*at < '0' || *at > '9') {
            return fail(&run->error, STATUS_BAD_FILE, "the .npy header's shape is malformed");
        }
        char *end = NULL;
        uint64_t size = strtoull(at, &end, 10);
        at = end;
        if (size != 1 && array->count != 1) {
            return fail(&run->error, STATUS_INVALID,
                        "the array has more than one dimension; a vector has one");
        }
        array->count *= size;
    }
    return array->count <= MAX_DIMENSION ||
           fail(&run->error, STATUS_TOO_LARGE, "the array is past the limit of %" PRIu32 " values",
                MAX_DIMENSION);
}

static bool read_header(Stream *stream, Array *array) {
    Run *run = stream->run;
    unsigned char opening[12] = {0};
    if (stream_read(stream, opening, 8) != 8 || memcmp(opening, "\x93NUMPY", 6) != 0 ||
        opening[6] < 1 || opening[6] > 3) {
        return fail(&run->error, STATUS_BAD_FILE,
                    "the body is not a .npy file, as numpy.save writes");
    }
    if (!read_exactly(stream, opening + 8, opening[6] == 1 ? 2 : 4)) {
        return false;
    }
    uint32_t length =
        opening[8] | opening[9] << 8 | opening[10] << 16 | (uint32_t)opening[11] << 24;
    if (length > MAX_HEADER_BYTES) {
        return fail(&run->error, STATUS_TOO_LARGE, "the .npy header is past the limit of %d bytes",
                    MAX_HEADER_BYTES);
    }
    char header[MAX_HEADER_BYTES + 1] = {0};
    return read_exactly(stream, header, length) && parse_type(run, header, array) &&
           parse_shape(run, header, array);
}

/* The narrowest type that holds the array's values, as far as one does. */
static Type natural_type(const Array *array) {
    switch (array->kind) {
    case 'b':
        return TYPE_BOOL;
    case 'f':
        return array->size == 8 ? TYPE_FP64 : TYPE_FP32;
    default:
        return array->size + (array->kind == 'u') <= 4 ? TYPE_INT32 : TYPE_INT64;
    }
}

static double from_half(uint64_t bits) {
    int exponent = (int)(bits >> 10) & 0x1f;
    int fraction = (int)bits & 0x3ff;
    double magnitude = exponent == 0x1f ? (fraction ? NAN : INFINITY)
                       : exponent == 0  ? ldexp(fraction, -24)
                                        : ldexp(fraction + 0x400, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static Scalar decode(const Array *array, const unsigned char *bytes) {
    uint64_t bits = 0;
    for (size_t i = 0; i < array->size; i++) {
        bits = bits << 8 | bytes[array->big_endian ? i : array->size - 1 - i];
    }
    if (array->kind == 'b') {
        return scalar_bool(bits != 0);
    }
    if (array->kind == 'u') {
        return bits > INT64_MAX ? scalar_fp64((double)bits) : scalar_int64((int64_t)bits);
    }
    if (array->kind == 'i') {
        uint64_t sign = (uint64_t)1 << (8 * array->size - 1);
        return scalar_int64((int64_t)((bits ^ sign) - sign));
    }
    if (array->size == 2) {
        return scalar_fp64(from_half(bits));
    }
    Scalar real = scalar_zero(natural_type(array));
    real.as.int64 = (int64_t)bits;
    return real;
}

/* Memory grows with the bytes that arrive, never on the header's word. */
static bool read_values(Stream *stream, const Array *array, Type type, void **values) {
    Run *run = stream->run;
    unsigned char batch[BATCH * sizeof(double)];
    for (uint64_t done = 0, capacity = 0; done < array->count;) {
        uint64_t count = min_u64(BATCH, array->count - done);
        if (!read_exactly(stream, batch, count * array->size)) {
            return false;
        }
        if (done + count > capacity) {
            capacity = min_u64(array->count, 4 * (done + count));
            void *larger = memory_resize(run, *values, capacity, type_size(type));
            if (!larger) {
                return false;
            }
            *values = larger;
        }
        for (uint64_t i = 0; i < count; i++) {
            if (!vector_store(run, decode(array, batch + i * array->size), type, *values, done++)) {
                return false;
            }
        }
    }
    return stream_read(stream, batch, 1) == 0 ||
           fail(&run->error, STATUS_BAD_FILE, "the .npy file goes on after its array");
}

Graph *vector_from_npy(Run *run, ByteSource source, Ids *ids_from, Type type) {
    Stream stream = {.run = run, .source = source};
    Array array = {.size = 1};
    if (!read_header(&stream, &array)) {
        return NULL;
    }
    type = type == TYPE_AUTO ? natural_type(&array) : type;
    void *values = memory_allocate(run, 0, 1);
    if (!values || !read_values(&stream, &array, type, &values)) {
        memory_free(values);
        return NULL;
    }
    return vector_from_array(run, values, array.count, type, ids_from, "npy");
}
