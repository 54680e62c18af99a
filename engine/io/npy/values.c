/* NumPy's numbers as ours. */
#include <math.h>

#include "engine/graph/edges.h"
#include "engine/io/npy.h"

/* Half precision is read as single. */
static Type declared_type(NpyDtype dtype) {
    static const Type SIGNED[] = {TYPE_INT8, TYPE_INT16, TYPE_INT32, TYPE_INT64};
    static const Type UNSIGNED[] = {TYPE_UINT8, TYPE_UINT16, TYPE_UINT32, TYPE_UINT64};
    switch (dtype.kind) {
    case 'b':
        return TYPE_BOOL;
    case 'c':
        return dtype.size == sizeof(Complex) ? TYPE_FC64 : TYPE_FC32;
    case 'f':
        return dtype.size == sizeof(double) ? TYPE_FP64 : TYPE_FP32;
    default:
        return (dtype.kind == 'u' ? UNSIGNED : SIGNED)[__builtin_ctz(dtype.size)];
    }
}

static Type widened_type(NpyDtype dtype) {
    if (dtype.kind == 'i' || dtype.kind == 'u') {
        return dtype.size + (dtype.kind == 'u') <= 4 ? TYPE_INT32 : TYPE_INT64;
    }
    return dtype.kind == 'c' ? TYPE_FC64 : declared_type(dtype);
}

bool npy_number_type(NpyDtype dtype, Type *type, Error *error) {
    if (strchr("SUV", dtype.kind)) {
        return fail(error, STATUS_INVALID,
                    "the array's dtype is not bool, integer, float or complex: it holds %s",
                    dtype.kind == 'V' ? "records" : "text");
    }
    if (!type_is_given(*type)) {
        *type = *type == TYPE_AUTO ? widened_type(dtype) : declared_type(dtype);
    }
    return true;
}

bool npy_is_native(NpyDtype dtype, Type type) {
    return strchr("iufc", dtype.kind) && !dtype.big_endian && declared_type(dtype) == type &&
           dtype.size == type_size(type);
}

static double from_half(uint64_t bits) {
    int exponent = (int)(bits >> 10) & 0x1f;
    int fraction = (int)bits & 0x3ff;
    double magnitude = exponent == 0x1f ? (fraction ? NAN : INFINITY)
                       : exponent == 0  ? ldexp(fraction, -24)
                                        : ldexp(fraction + 0x400, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static Scalar decode_real(NpyDtype dtype, const unsigned char *bytes) {
    uint64_t bits = 0;
    for (size_t i = 0; i < dtype.size; i++) {
        bits = bits << 8 | bytes[dtype.big_endian ? i : dtype.size - 1 - i];
    }
    if (dtype.kind == 'b') {
        return scalar_bool(bits != 0);
    }
    if (dtype.kind == 'u') {
        return bits > INT64_MAX ? scalar_uint64(bits) : scalar_int64((int64_t)bits);
    }
    if (dtype.kind == 'i') {
        uint64_t sign = (uint64_t)1 << (8 * dtype.size - 1) % 64;
        return scalar_int64((int64_t)((bits ^ sign) - sign));
    }
    if (dtype.size == 2) {
        return scalar_fp64(from_half(bits));
    }
    Scalar real = scalar_zero(declared_type(dtype));
    real.as.int64 = (int64_t)bits;
    return real;
}

Scalar npy_decode(NpyDtype dtype, const void *item) {
    const unsigned char *bytes = item;
    if (dtype.kind != 'c') {
        return decode_real(dtype, bytes);
    }
    NpyDtype part = {'f', dtype.big_endian, dtype.size / 2};
    return scalar_fc64(scalar_to_double(decode_real(part, bytes)),
                       scalar_to_double(decode_real(part, bytes + part.size)));
}

#define TRY_CONVERTING(from, from_c_type, to, to_c_type)                                           \
    if (type == (to) && npy_is_native(items.dtype, from)) {                                        \
        for (const char *at = items.bytes; done < items.count; done++, at += items.stride) {       \
            from_c_type value;                                                                     \
            memcpy(&value, at, sizeof value);                                                      \
            if ((to) == TYPE_INT32 && value != (to_c_type)value) {                                 \
                break;                                                                             \
            }                                                                                      \
            ((to_c_type *)values)[done] = (to_c_type)value;                                        \
        }                                                                                          \
    }

/* Indices, ids, and weights that are widened or wanted only as a pattern, many times faster than by
 * decoding each. Returns how many it took, which is fewer than all if one does not fit. */
static uint64_t convert_usual(NpyItems items, Type type, void *values) {
    uint64_t done = 0;
    TRY_CONVERTING(TYPE_INT32, int32_t, TYPE_INT32, int32_t)
    TRY_CONVERTING(TYPE_INT32, int32_t, TYPE_INT64, int64_t)
    TRY_CONVERTING(TYPE_INT64, int64_t, TYPE_INT32, int32_t)
    TRY_CONVERTING(TYPE_INT64, int64_t, TYPE_INT64, int64_t)
    TRY_CONVERTING(TYPE_FP32, float, TYPE_BOOL, bool)
    TRY_CONVERTING(TYPE_FP32, float, TYPE_FP64, double)
    TRY_CONVERTING(TYPE_FP64, double, TYPE_BOOL, bool)
    TRY_CONVERTING(TYPE_FP64, double, TYPE_FP64, double)
    return done;
}

bool npy_convert(Run *run, NpyItems items, Type type, void *values) {
    const unsigned char *bytes = items.bytes;
    size_t size = type_size(type);
    if (npy_is_native(items.dtype, type) && items.stride == size) {
        memcpy(values, bytes, items.count * size);
        return true;
    }
    for (uint64_t i = convert_usual(items, type, values); i < items.count; i++) {
        Scalar value = npy_decode(items.dtype, bytes + i * items.stride);
        if (!value_store(run, value, type, values, i, items.first + i)) {
            return false;
        }
    }
    return true;
}
