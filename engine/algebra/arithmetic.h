/* What each operator computes, for each type, on both back ends. With a constant operator the
 * switch folds away, which is how a kernel specialises.
 *
 * For each SUFFIX in bool, int32, int64, fp32 and fp64 this defines multiply_SUFFIX,
 * combine_SUFFIX, identity_SUFFIX and is_terminal_SUFFIX. */
#pragma once

#include <math.h>

#include "engine/algebra/semiring.h"

#define PLAIN_MIN(a, b) ((b) < (a) ? (b) : (a))
#define PLAIN_MAX(a, b) ((b) > (a) ? (b) : (a))

/* WRAPPING is the type to add and multiply in: unsigned for integers, so that overflow wraps.
 *
 * `any` takes the larger value. That is a valid choice, and it gives `any` an identity, so that
 * kernels need not treat it apart. Float min and max pass over NaN, as in GraphBLAS, which makes
 * NaN their true identity. */
#define DEFINE_ARITHMETIC(SUFFIX, T, WRAPPING, MIN_OF, MAX_OF, MIN_IDENTITY, MAX_IDENTITY)         \
    PORTABLE T multiply_##SUFFIX(Multiply multiply, T a, T b) {                                    \
        switch (multiply) {                                                                        \
        case MULTIPLY_TIMES:                                                                       \
            return (T)((WRAPPING)a * (WRAPPING)b);                                                 \
        case MULTIPLY_PLUS:                                                                        \
            return (T)((WRAPPING)a + (WRAPPING)b);                                                 \
        case MULTIPLY_MINUS:                                                                       \
            return (T)((WRAPPING)a - (WRAPPING)b);                                                 \
        case MULTIPLY_REVERSE_MINUS:                                                               \
            return (T)((WRAPPING)b - (WRAPPING)a);                                                 \
        case MULTIPLY_MIN:                                                                         \
            return MIN_OF(a, b);                                                                   \
        case MULTIPLY_MAX:                                                                         \
            return MAX_OF(a, b);                                                                   \
        case MULTIPLY_FIRST:                                                                       \
            return a;                                                                              \
        case MULTIPLY_SECOND:                                                                      \
            return b;                                                                              \
        case MULTIPLY_LAND:                                                                        \
            return (T)(a != 0 && b != 0);                                                          \
        case MULTIPLY_LOR:                                                                         \
            return (T)(a != 0 || b != 0);                                                          \
        default:                                                                                   \
            return (T)1;                                                                           \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    PORTABLE T combine_##SUFFIX(Monoid monoid, T a, T b) {                                         \
        switch (monoid) {                                                                          \
        case MONOID_PLUS:                                                                          \
            return multiply_##SUFFIX(MULTIPLY_PLUS, a, b);                                         \
        case MONOID_TIMES:                                                                         \
            return multiply_##SUFFIX(MULTIPLY_TIMES, a, b);                                        \
        case MONOID_MIN:                                                                           \
            return MIN_OF(a, b);                                                                   \
        case MONOID_LOR:                                                                           \
            return multiply_##SUFFIX(MULTIPLY_LOR, a, b);                                          \
        case MONOID_LAND:                                                                          \
            return multiply_##SUFFIX(MULTIPLY_LAND, a, b);                                         \
        case MONOID_LXOR:                                                                          \
            return (T)((a != 0) != (b != 0));                                                      \
        default:                                                                                   \
            return MAX_OF(a, b);                                                                   \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    PORTABLE T identity_##SUFFIX(Monoid monoid) {                                                  \
        switch (monoid) {                                                                          \
        case MONOID_TIMES:                                                                         \
        case MONOID_LAND:                                                                          \
            return (T)1;                                                                           \
        case MONOID_MIN:                                                                           \
            return MIN_IDENTITY;                                                                   \
        case MONOID_MAX:                                                                           \
        case MONOID_ANY:                                                                           \
            return MAX_IDENTITY;                                                                   \
        default:                                                                                   \
            return (T)0;                                                                           \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    /* Whether a sum of at least one product may stop here. */                                     \
    PORTABLE bool is_terminal_##SUFFIX(Monoid monoid, T sum) {                                     \
        return monoid == MONOID_ANY || (monoid == MONOID_LOR && sum != 0) ||                       \
               (monoid == MONOID_LAND && sum == 0);                                                \
    }

DEFINE_ARITHMETIC(uint8, uint8_t, uint32_t, PLAIN_MIN, PLAIN_MAX, 1, 0)
DEFINE_ARITHMETIC(int32, int32_t, uint32_t, PLAIN_MIN, PLAIN_MAX, INT32_MAX, INT32_MIN)
DEFINE_ARITHMETIC(int64, int64_t, uint64_t, PLAIN_MIN, PLAIN_MAX, INT64_MAX, INT64_MIN)
DEFINE_ARITHMETIC(fp32, float, float, fminf, fmaxf, NAN, NAN)
DEFINE_ARITHMETIC(fp64, double, double, fmin, fmax, NAN, NAN)

/* Bool arithmetic is integer arithmetic cast back: plus is or, times is and, minus is xor. */
PORTABLE bool multiply_bool(Multiply multiply, bool a, bool b) {
    return multiply_uint8(multiply, a, b) != 0;
}

PORTABLE bool combine_bool(Monoid monoid, bool a, bool b) {
    return combine_uint8(monoid, a, b) != 0;
}

PORTABLE bool identity_bool(Monoid monoid) {
    return identity_uint8(monoid) != 0;
}

PORTABLE bool is_terminal_bool(Monoid monoid, bool sum) {
    return is_terminal_uint8(monoid, sum);
}

/* For two scalars of one type, where the type is known only at run time. */
PORTABLE Scalar scalar_multiply(Multiply multiply, Scalar a, Scalar b) {
    switch (a.type) {
    case TYPE_BOOL:
        a.as.boolean = multiply_bool(multiply, a.as.boolean, b.as.boolean);
        break;
    case TYPE_INT32:
        a.as.int32 = multiply_int32(multiply, a.as.int32, b.as.int32);
        break;
    case TYPE_INT64:
        a.as.int64 = multiply_int64(multiply, a.as.int64, b.as.int64);
        break;
    case TYPE_FP32:
        a.as.fp32 = multiply_fp32(multiply, a.as.fp32, b.as.fp32);
        break;
    default:
        a.as.fp64 = multiply_fp64(multiply, a.as.fp64, b.as.fp64);
    }
    return a;
}

PORTABLE Scalar scalar_combine(Monoid monoid, Scalar a, Scalar b) {
    switch (a.type) {
    case TYPE_BOOL:
        a.as.boolean = combine_bool(monoid, a.as.boolean, b.as.boolean);
        break;
    case TYPE_INT32:
        a.as.int32 = combine_int32(monoid, a.as.int32, b.as.int32);
        break;
    case TYPE_INT64:
        a.as.int64 = combine_int64(monoid, a.as.int64, b.as.int64);
        break;
    case TYPE_FP32:
        a.as.fp32 = combine_fp32(monoid, a.as.fp32, b.as.fp32);
        break;
    default:
        a.as.fp64 = combine_fp64(monoid, a.as.fp64, b.as.fp64);
    }
    return a;
}
