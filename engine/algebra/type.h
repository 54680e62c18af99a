/* The value types, and single values of them. A switch over a type has no `default`, so that the
 * compiler names each place that a new type must be taught to. */
#pragma once

#include "engine/base/portable.h"

typedef struct {
    double re;
    double im;
} Complex;

typedef struct {
    float re;
    float im;
} Complex32;

enum { MAX_VALUE_BYTES = 16 };

/* A value of any record type. Its RecordType says what the bytes mean, and the rest are zero. */
typedef struct {
    uint64_t words[MAX_VALUE_BYTES / sizeof(uint64_t)];
} RecordBytes;

/* Each kind of number has the values of those before it. */
typedef enum {
    TYPE_KIND_BOOL,
    TYPE_KIND_INTEGER,
    TYPE_KIND_FLOAT,
    TYPE_KIND_COMPLEX,
    TYPE_KIND_RECORD,
} TypeKind;

/* X(constant, name, C type, member of a Scalar, kind, NumPy's name). A stored bool is one byte, 0
 * or 1. Snapshots hold the constants' numbers, so a new row goes last. */
#define NUMBER_TYPE_LIST(X)                                                                        \
    X(TYPE_BOOL, "bool", bool, boolean, TYPE_KIND_BOOL, "|b1")                                     \
    X(TYPE_INT32, "int32", int32_t, int32, TYPE_KIND_INTEGER, "<i4")                               \
    X(TYPE_INT64, "int64", int64_t, int64, TYPE_KIND_INTEGER, "<i8")                               \
    X(TYPE_FP32, "fp32", float, fp32, TYPE_KIND_FLOAT, "<f4")                                      \
    X(TYPE_FP64, "fp64", double, fp64, TYPE_KIND_FLOAT, "<f8")                                     \
    X(TYPE_FC64, "fc64", Complex, fc64, TYPE_KIND_COMPLEX, "<c16")                                 \
    X(TYPE_INT8, "int8", int8_t, int8, TYPE_KIND_INTEGER, "|i1")                                   \
    X(TYPE_INT16, "int16", int16_t, int16, TYPE_KIND_INTEGER, "<i2")                               \
    X(TYPE_UINT8, "uint8", uint8_t, uint8, TYPE_KIND_INTEGER, "|u1")                               \
    X(TYPE_UINT16, "uint16", uint16_t, uint16, TYPE_KIND_INTEGER, "<u2")                           \
    X(TYPE_UINT32, "uint32", uint32_t, uint32, TYPE_KIND_INTEGER, "<u4")                           \
    X(TYPE_UINT64, "uint64", uint64_t, uint64, TYPE_KIND_INTEGER, "<u8")                           \
    X(TYPE_FC32, "fc32", Complex32, fc32, TYPE_KIND_COMPLEX, "<c8")

/* Records are only moved, unless an expression reads them. */
#define TYPE_LIST(X)                                                                               \
    NUMBER_TYPE_LIST(X)                                                                            \
    X(TYPE_RECORD, "record", RecordBytes, record, TYPE_KIND_RECORD, "|V16")

#define TYPE_CONSTANT(constant, name, c_type, member, kind, numpy) constant,
typedef enum { TYPE_LIST(TYPE_CONSTANT) TYPE_COUNT, TYPE_AUTO = TYPE_COUNT } Type;
#undef TYPE_CONSTANT

enum { NUMBER_TYPE_COUNT = TYPE_RECORD };

extern const char *const TYPE_NAMES[TYPE_COUNT];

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

/* The narrowest type that stands for both numbers. A float beside an integer gives fp64, and so
 * does uint64 beside a signed integer. */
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

PORTABLE bool type_is_integer(Type type) {
    return type_kind(type) == TYPE_KIND_INTEGER;
}

PORTABLE bool type_is_float(Type type) {
    return type_kind(type) == TYPE_KIND_FLOAT;
}

PORTABLE bool type_is_complex(Type type) {
    return type_kind(type) == TYPE_KIND_COMPLEX;
}

PORTABLE bool type_is_unsigned(Type type) {
    return type == TYPE_UINT8 || type == TYPE_UINT16 || type == TYPE_UINT32 || type == TYPE_UINT64;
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

PORTABLE Scalar scalar_uint64(uint64_t value) {
    Scalar scalar = scalar_zero(TYPE_UINT64);
    scalar.as.uint64 = value;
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

/* The same within an integer type. The low bytes of the result are that type's value. */
PORTABLE uint64_t saturate_to(Type type, double value) {
    uint64_t all_ones = UINT64_MAX >> (64 - 8 * type_size(type));
    if (type_is_unsigned(type)) {
        return value >= (double)all_ones ? all_ones : value > 0 ? (uint64_t)value : 0;
    }
    int64_t highest = (int64_t)(all_ones >> 1);
    return (uint64_t)saturate(value, -highest - 1, highest);
}

/* Of a complex number, both of these take the real part. A record gives 0. */
PORTABLE double scalar_to_double(Scalar scalar) {
    switch (scalar.type) {
    case TYPE_BOOL:
        return scalar.as.boolean;
    case TYPE_UINT8:
        return scalar.as.uint8;
    case TYPE_UINT16:
        return scalar.as.uint16;
    case TYPE_UINT32:
        return scalar.as.uint32;
    case TYPE_UINT64:
        return (double)scalar.as.uint64;
    case TYPE_INT8:
        return scalar.as.int8;
    case TYPE_INT16:
        return scalar.as.int16;
    case TYPE_INT32:
        return scalar.as.int32;
    case TYPE_INT64:
        return (double)scalar.as.int64;
    case TYPE_FP32:
    case TYPE_FC32:
        return scalar.as.fp32;
    case TYPE_FP64:
    case TYPE_FC64:
        return scalar.as.fp64;
    case TYPE_RECORD:
    case TYPE_AUTO:
        break;
    }
    return 0;
}

/* A uint64 past int64 wraps. */
PORTABLE int64_t scalar_to_int64(Scalar scalar) {
    switch (scalar.type) {
    case TYPE_BOOL:
        return scalar.as.boolean;
    case TYPE_UINT8:
        return scalar.as.uint8;
    case TYPE_UINT16:
        return scalar.as.uint16;
    case TYPE_UINT32:
        return scalar.as.uint32;
    case TYPE_UINT64:
    case TYPE_INT64:
        return scalar.as.int64;
    case TYPE_INT8:
        return scalar.as.int8;
    case TYPE_INT16:
        return scalar.as.int16;
    case TYPE_INT32:
        return scalar.as.int32;
    case TYPE_FP32:
    case TYPE_FP64:
    case TYPE_FC32:
    case TYPE_FC64:
        return saturate(scalar_to_double(scalar), INT64_MIN, INT64_MAX);
    case TYPE_RECORD:
    case TYPE_AUTO:
        break;
    }
    return 0;
}

PORTABLE double scalar_imaginary(Scalar scalar) {
    if (scalar.type == TYPE_FC32) {
        return scalar.as.fc32.im;
    }
    return scalar.type == TYPE_FC64 ? scalar.as.fc64.im : 0;
}

PORTABLE bool scalar_is_zero(Scalar scalar) {
    return scalar_to_double(scalar) == 0 && scalar_imaginary(scalar) == 0;
}

/* Rounded once: a 64-bit integer does not go by way of a double. */
PORTABLE float scalar_to_float(Scalar scalar) {
    if (scalar.type == TYPE_UINT64) {
        return (float)scalar.as.uint64;
    }
    return scalar.type == TYPE_INT64 ? (float)scalar.as.int64 : (float)scalar_to_double(scalar);
}

/* GraphBLAS's casts: integers wrap, floats saturate, a complex number gives its real part, and
 * anything but zero is true. A record is cast only to itself. */
PORTABLE Scalar scalar_cast(Scalar from, Type type) {
    Scalar to = scalar_zero(type);
    switch (type) {
    case TYPE_BOOL:
        to.as.boolean = !scalar_is_zero(from);
        break;
    case TYPE_INT8:
    case TYPE_INT16:
    case TYPE_INT32:
    case TYPE_INT64:
    case TYPE_UINT8:
    case TYPE_UINT16:
    case TYPE_UINT32:
    case TYPE_UINT64:
        to.as.uint64 = type_is_inexact(from.type) ? saturate_to(type, scalar_to_double(from))
                                                  : (uint64_t)scalar_to_int64(from);
        to.as.uint64 &= UINT64_MAX >> (64 - 8 * type_size(type));
        break;
    case TYPE_FP32:
        to.as.fp32 = scalar_to_float(from);
        break;
    case TYPE_FP64:
        to.as.fp64 = scalar_to_double(from);
        break;
    case TYPE_FC32:
        to.as.fc32.re = scalar_to_float(from);
        to.as.fc32.im = (float)scalar_imaginary(from);
        break;
    case TYPE_FC64:
        to = scalar_fc64(scalar_to_double(from), scalar_imaginary(from));
        break;
    case TYPE_RECORD:
        return from.type == TYPE_RECORD ? from : to;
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
        key = (uint64_t)scalar_to_int64(scalar) ^ (scalar.type == TYPE_UINT64 ? 0 : sign);
    }
    return ascending ? key : ~key;
}
