/* The value types, and single values of them. A switch over a type has no `default`, so that the
 * compiler names each place that a new type must be taught to. */
#pragma once

#include "engine/base/portable.h"

typedef struct {
    double re;
    double im;
} Complex;

/* Each kind has the values of those before it. */
typedef enum { TYPE_KIND_BOOL, TYPE_KIND_INTEGER, TYPE_KIND_FLOAT, TYPE_KIND_COMPLEX } TypeKind;

/* X(constant, name, C type, member of a Scalar, kind, NumPy's name). A stored bool is one byte, 0
 * or 1. Snapshots hold the constants' numbers, so a new row goes last. */
#define TYPE_LIST(X)                                                                               \
    X(TYPE_BOOL, "bool", bool, boolean, TYPE_KIND_BOOL, "|b1")                                     \
    X(TYPE_INT32, "int32", int32_t, int32, TYPE_KIND_INTEGER, "<i4")                               \
    X(TYPE_INT64, "int64", int64_t, int64, TYPE_KIND_INTEGER, "<i8")                               \
    X(TYPE_FP32, "fp32", float, fp32, TYPE_KIND_FLOAT, "<f4")                                      \
    X(TYPE_FP64, "fp64", double, fp64, TYPE_KIND_FLOAT, "<f8")                                     \
    X(TYPE_FC64, "fc64", Complex, fc64, TYPE_KIND_COMPLEX, "<c16")

#define TYPE_CONSTANT(constant, name, c_type, member, kind, numpy) constant,
typedef enum { TYPE_LIST(TYPE_CONSTANT) TYPE_COUNT, TYPE_AUTO = TYPE_COUNT } Type;
#undef TYPE_CONSTANT

extern const char *const TYPE_NAMES[TYPE_COUNT];

enum { MAX_VALUE_BYTES = 16 };

/* The bytes past the value are zero. */
typedef struct {
    Type type;
    union {
#define TYPE_MEMBER(constant, name, c_type, member, kind, numpy) c_type member;
        TYPE_LIST(TYPE_MEMBER)
#undef TYPE_MEMBER
        uint64_t words[MAX_VALUE_BYTES / sizeof(uint64_t)];
    } as;
} Scalar;

/* The little-endian dtype, such as "<f4". */
const char *type_numpy_name(Type type);

/* The narrowest type that stands for both. A float beside an integer gives fp64. */
Type type_promote(Type a, Type b);

/* The type of an array of such values that has `fill` too: integers cannot hold NaN. */
Type type_with_fill(Type type, Scalar fill);

/* Whether casting `value` to `type` loses nothing. */
bool scalar_fits(Scalar value, Type type);

PORTABLE size_t type_size(Type type) {
    switch (type) {
#define TYPE_CASE(constant, name, c_type, member, kind, numpy)                                     \
    case constant:                                                                                 \
        return sizeof(c_type);
        TYPE_LIST(TYPE_CASE)
#undef TYPE_CASE
    case TYPE_AUTO:
        break;
    }
    return 0;
}

PORTABLE TypeKind type_kind(Type type) {
    switch (type) {
#define TYPE_CASE(constant, name, c_type, member, kind, numpy)                                     \
    case constant:                                                                                 \
        return kind;
        TYPE_LIST(TYPE_CASE)
#undef TYPE_CASE
    case TYPE_AUTO:
        break;
    }
    return TYPE_KIND_BOOL;
}

PORTABLE bool type_is_float(Type type) {
    return type_kind(type) == TYPE_KIND_FLOAT;
}

PORTABLE bool type_is_complex(Type type) {
    return type_kind(type) == TYPE_KIND_COMPLEX;
}

/* Whether its arithmetic rounds. */
PORTABLE bool type_is_inexact(Type type) {
    return type_is_float(type) || type_is_complex(type);
}

PORTABLE Scalar scalar_zero(Type type) {
    Scalar zero;
    zero.type = type;
    zero.as.words[0] = 0;
    zero.as.words[1] = 0;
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

PORTABLE Scalar scalar_fc64(double re, double im) {
    Scalar scalar = scalar_zero(TYPE_FC64);
    scalar.as.fc64.re = re;
    scalar.as.fc64.im = im;
    return scalar;
}

/* Of one type. A NaN is the same as itself, and -0 is not 0. */
PORTABLE bool scalar_same_bits(Scalar a, Scalar b) {
    return a.as.words[0] == b.as.words[0] && a.as.words[1] == b.as.words[1];
}

PORTABLE Scalar scalar_load(Type type, const void *values, uint64_t position) {
    Scalar scalar = scalar_zero(type);
    switch (type) {
#define TYPE_CASE(constant, name, c_type, member, kind, numpy)                                     \
    case constant:                                                                                 \
        scalar.as.member = ((const c_type *)values)[position];                                     \
        break;
        TYPE_LIST(TYPE_CASE)
#undef TYPE_CASE
    case TYPE_AUTO:
        break;
    }
    return scalar;
}

PORTABLE void scalar_store(Scalar scalar, void *values, uint64_t position) {
    switch (scalar.type) {
#define TYPE_CASE(constant, name, c_type, member, kind, numpy)                                     \
    case constant:                                                                                 \
        ((c_type *)values)[position] = scalar.as.member;                                           \
        break;
        TYPE_LIST(TYPE_CASE)
#undef TYPE_CASE
    case TYPE_AUTO:
        break;
    }
}

/* Floats are cut toward zero and held within [low, high]; NaN gives 0. */
PORTABLE int64_t saturate(double value, int64_t low, int64_t high) {
    if (value != value) {
        return 0;
    }
    return value <= (double)low ? low : value >= (double)high ? high : (int64_t)value;
}

/* Of a complex number, both of these take the real part. */
PORTABLE double scalar_to_double(Scalar scalar) {
    switch (scalar.type) {
    case TYPE_BOOL:
        return scalar.as.boolean;
    case TYPE_INT32:
        return scalar.as.int32;
    case TYPE_INT64:
        return (double)scalar.as.int64;
    case TYPE_FP32:
        return scalar.as.fp32;
    case TYPE_FP64:
        return scalar.as.fp64;
    case TYPE_FC64:
        return scalar.as.fc64.re;
    case TYPE_AUTO:
        break;
    }
    return 0;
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
    case TYPE_FP64:
    case TYPE_FC64:
        return saturate(scalar_to_double(scalar), INT64_MIN, INT64_MAX);
    case TYPE_AUTO:
        break;
    }
    return 0;
}

PORTABLE double scalar_imaginary(Scalar scalar) {
    return scalar.type == TYPE_FC64 ? scalar.as.fc64.im : 0;
}

PORTABLE bool scalar_is_zero(Scalar scalar) {
    return scalar_to_double(scalar) == 0 && scalar_imaginary(scalar) == 0;
}

/* GraphBLAS's casts: integers wrap, floats saturate, a complex number gives its real part, and
 * anything but zero is true. */
PORTABLE Scalar scalar_cast(Scalar from, Type type) {
    Scalar to = scalar_zero(type);
    switch (type) {
    case TYPE_BOOL:
        to.as.boolean = !scalar_is_zero(from);
        break;
    case TYPE_INT32:
        to.as.int32 = (int32_t)(type_is_inexact(from.type)
                                    ? saturate(scalar_to_double(from), INT32_MIN, INT32_MAX)
                                    : scalar_to_int64(from));
        break;
    case TYPE_INT64:
        to.as.int64 = scalar_to_int64(from);
        break;
    case TYPE_FP32:
        to.as.fp32 = from.type == TYPE_INT64 ? (float)from.as.int64 : (float)scalar_to_double(from);
        break;
    case TYPE_FP64:
        to.as.fp64 = scalar_to_double(from);
        break;
    case TYPE_FC64:
        to = scalar_fc64(scalar_to_double(from), scalar_imaginary(from));
        break;
    case TYPE_AUTO:
        break;
    }
    return to;
}

/* A key that sorts as `top` does: the best value has the smallest key, and NaN comes last
 * in either direction. Not for complex numbers, which have no order. */
PORTABLE uint64_t scalar_sort_key(Scalar scalar, bool ascending) {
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
