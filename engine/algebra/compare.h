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

/* -1, 0 or 1 as an integer is below, at or above a number that is not NaN. */
PORTABLE int order_of_integer(int64_t integer, double number) {
    if ((double)integer != number) {
        return (double)integer < number ? -1 : 1;
    }
    /* Rounding made them meet, so the number is whole, and at most 2^63. */
    if (number >= -(double)INT64_MIN) {
        return -1;
    }
    return (integer > (int64_t)number) - (integer < (int64_t)number);
}

/* The same for the real parts of any two scalars, exactly. */
PORTABLE int order_of_scalars(Scalar a, Scalar b) {
    if (type_is_inexact(a.type) && type_is_inexact(b.type)) {
        return (scalar_to_double(a) > scalar_to_double(b)) -
               (scalar_to_double(a) < scalar_to_double(b));
    }
    if (type_is_inexact(a.type)) {
        return -order_of_integer(scalar_to_int64(b), scalar_to_double(a));
    }
    if (type_is_inexact(b.type)) {
        return order_of_integer(scalar_to_int64(a), scalar_to_double(b));
    }
    return (scalar_to_int64(a) > scalar_to_int64(b)) - (scalar_to_int64(a) < scalar_to_int64(b));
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
