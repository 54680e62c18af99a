/* The value tests behind `select`. */
#pragma once

#include "engine/algebra/type.h"

/* X(constant, name) */
#define COMPARISON_LIST(X)                                                                         \
    X(COMPARE_GE, "ge")                                                                            \
    X(COMPARE_GT, "gt")                                                                            \
    X(COMPARE_LE, "le")                                                                            \
    X(COMPARE_LT, "lt")                                                                            \
    X(COMPARE_EQ, "eq")                                                                            \
    X(COMPARE_NE, "ne")

#define COMPARISON_CONSTANT(constant, name) constant,
typedef enum { COMPARISON_LIST(COMPARISON_CONSTANT) COMPARISON_COUNT } Comparison;
#undef COMPARISON_CONSTANT

PORTABLE bool comparison_needs_order(Comparison comparison) {
    return comparison != COMPARE_EQ && comparison != COMPARE_NE;
}

/* Holds every integer of every type. */
PORTABLE __int128 scalar_to_int128(Scalar integer) {
    return integer.type == TYPE_UINT64 ? (__int128)integer.as.uint64 : scalar_to_int64(integer);
}

/* -1, 0 or 1 as an integer is below, at or above a number that is not NaN. */
PORTABLE int order_of_integer(Scalar integer, double number) {
    double rounded = scalar_to_double(integer);
    if (rounded != number) {
        return rounded < number ? -1 : 1;
    }
    /* Rounding made them meet, so the number is whole, and at most one past the type's highest. */
    bool is_unsigned = integer.type == TYPE_UINT64;
    if (number >= (is_unsigned ? 0x1p64 : 0x1p63)) {
        return -1;
    }
    __int128 whole = is_unsigned ? (__int128)(uint64_t)number : (int64_t)number;
    return (scalar_to_int128(integer) > whole) - (scalar_to_int128(integer) < whole);
}

/* The same for the real parts of any two scalars, exactly. */
PORTABLE int order_of_scalars(Scalar a, Scalar b) {
    if (type_is_inexact(a.type) && type_is_inexact(b.type)) {
        return (scalar_to_double(a) > scalar_to_double(b)) -
               (scalar_to_double(a) < scalar_to_double(b));
    }
    if (type_is_inexact(a.type)) {
        return -order_of_integer(b, scalar_to_double(a));
    }
    if (type_is_inexact(b.type)) {
        return order_of_integer(a, scalar_to_double(b));
    }
    return (scalar_to_int128(a) > scalar_to_int128(b)) -
           (scalar_to_int128(a) < scalar_to_int128(b));
}

/* Exact, whatever the two types. NaN passes only `ne`. */
PORTABLE bool scalar_compare(Scalar value, Comparison comparison, Scalar bound) {
    double real = scalar_to_double(value);
    double bound_real = scalar_to_double(bound);
    if (real != real || bound_real != bound_real ||
        scalar_imaginary(value) != scalar_imaginary(bound)) {
        return comparison == COMPARE_NE;
    }
    int order = order_of_scalars(value, bound);
    switch (comparison) {
    case COMPARE_GE:
        return order >= 0;
    case COMPARE_GT:
        return order > 0;
    case COMPARE_LE:
        return order <= 0;
    case COMPARE_LT:
        return order < 0;
    case COMPARE_EQ:
        return order == 0;
    case COMPARE_NE:
        return order != 0;
    case COMPARISON_COUNT:
        break;
    }
    return false;
}
