/* The value types, and single values of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "engine/base/portable.h"

/* X(constant, name, C type). A stored bool is one byte, 0 or 1. */
#define TYPE_LIST(X)                                                                               \
    X(TYPE_BOOL, "bool", bool)                                                                     \
    X(TYPE_INT32, "int32", int32_t)                                                                \
    X(TYPE_INT64, "int64", int64_t)                                                                \
    X(TYPE_FP32, "fp32", float)                                                                    \
    X(TYPE_FP64, "fp64", double)

#define TYPE_CONSTANT(constant, name, c_type) constant,
typedef enum { TYPE_LIST(TYPE_CONSTANT) TYPE_COUNT, TYPE_AUTO = TYPE_COUNT } Type;
#undef TYPE_CONSTANT

extern const char *const TYPE_NAMES[TYPE_COUNT];

typedef struct {
    Type type;
    union {
        bool boolean;
        int32_t int32;
        int64_t int64;
        float fp32;
        double fp64;
    } as;
} Scalar;

/* The type that an operation on values of both types works in. */
Type type_promote(Type a, Type b);

/* Whether casting `value` to `type` loses nothing. */
bool scalar_fits(Scalar value, Type type);

PORTABLE size_t type_size(Type type) {
    return type == TYPE_BOOL ? 1 : type == TYPE_INT32 || type == TYPE_FP32 ? 4 : 8;
}

PORTABLE bool type_is_float(Type type) {
    return type == TYPE_FP32 || type == TYPE_FP64;
}

PORTABLE Scalar scalar_zero(Type type) {
    Scalar zero;
    zero.type = type;
    zero.as.int64 = 0;
    return zero;
}

PORTABLE Scalar scalar_bool(bool value) {
    Scalar scalar = scalar_zero(TYPE_BOOL);
    scalar.as.boolean = value;
    return scalar;
}

PORTABLE Scalar scalar_int64(int64_t value) {
    Scalar scalar = scalar_zero(TYPE_INT64);
    scalar.as.int64 = value;
    return scalar;
}

PORTABLE Scalar scalar_fp64(double value) {
    Scalar scalar = scalar_zero(TYPE_FP64);
    scalar.as.fp64 = value;
    return scalar;
}

PORTABLE Scalar scalar_load(Type type, const void *values, uint64_t position) {
    Scalar scalar = scalar_zero(type);
    switch (type) {
    case TYPE_BOOL:
        scalar.as.boolean = ((const bool *)values)[position];
        break;
    case TYPE_INT32:
        scalar.as.int32 = ((const int32_t *)values)[position];
        break;
    case TYPE_INT64:
        scalar.as.int64 = ((const int64_t *)values)[position];
        break;
    case TYPE_FP32:
        scalar.as.fp32 = ((const float *)values)[position];
        break;
    default:
        scalar.as.fp64 = ((const double *)values)[position];
    }
    return scalar;
}

PORTABLE void scalar_store(Scalar scalar, void *values, uint64_t position) {
    switch (scalar.type) {
    case TYPE_BOOL:
        ((bool *)values)[position] = scalar.as.boolean;
        break;
    case TYPE_INT32:
        ((int32_t *)values)[position] = scalar.as.int32;
        break;
    case TYPE_INT64:
        ((int64_t *)values)[position] = scalar.as.int64;
        break;
    case TYPE_FP32:
        ((float *)values)[position] = scalar.as.fp32;
        break;
    default:
        ((double *)values)[position] = scalar.as.fp64;
    }
}

/* Floats are cut toward zero and held within [low, high]; NaN gives 0. */
PORTABLE int64_t saturate(double value, int64_t low, int64_t high) {
    if (value != value) {
        return 0;
    }
    return value <= (double)low ? low : value >= (double)high ? high : (int64_t)value;
}

PORTABLE int64_t scalar_to_int64(Scalar scalar) {
    switch (scalar.type) {
    case TYPE_BOOL:
        return scalar.as.boolean;
    case TYPE_INT32:
        return scalar.as.int32;
    case TYPE_INT64:
        return scalar.as.int64;
    case TYPE_FP32:
        return saturate(scalar.as.fp32, INT64_MIN, INT64_MAX);
    default:
        return saturate(scalar.as.fp64, INT64_MIN, INT64_MAX);
    }
}

PORTABLE double scalar_to_double(Scalar scalar) {
    switch (scalar.type) {
    case TYPE_FP32:
        return scalar.as.fp32;
    case TYPE_FP64:
        return scalar.as.fp64;
    default:
        return (double)scalar_to_int64(scalar);
    }
}

/* GraphBLAS's casts: integers wrap, floats saturate, and anything but zero is true. */
PORTABLE Scalar scalar_cast(Scalar from, Type type) {
    Scalar to = scalar_zero(type);
    switch (type) {
    case TYPE_BOOL:
        to.as.boolean = scalar_to_double(from) != 0;
        break;
    case TYPE_INT32:
        to.as.int32 = (int32_t)(type_is_float(from.type)
                                    ? saturate(scalar_to_double(from), INT32_MIN, INT32_MAX)
                                    : scalar_to_int64(from));
        break;
    case TYPE_INT64:
        to.as.int64 = scalar_to_int64(from);
        break;
    case TYPE_FP32:
        to.as.fp32 = from.type == TYPE_INT64 ? (float)from.as.int64 : (float)scalar_to_double(from);
        break;
    default:
        to.as.fp64 = scalar_to_double(from);
    }
    return to;
}

/* A key that sorts as the ranking does: the best value has the smallest key, and NaN comes last
 * in either direction. */
PORTABLE uint64_t scalar_rank(Scalar scalar, bool ascending) {
    const uint64_t sign = (uint64_t)1 << 63;
    uint64_t key = 0;
    if (type_is_float(scalar.type)) {
        double value = scalar_to_double(scalar) + 0.0; /* Turns -0 into 0. */
        if (value != value) {
            return UINT64_MAX;
        }
        memcpy(&key, &value, sizeof key);
        key = (key & sign) ? ~key : key | sign;
    } else {
        key = (uint64_t)scalar_to_int64(scalar) ^ sign;
    }
    return ascending ? key : ~key;
}
