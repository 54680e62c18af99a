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

/* Two integers compare as integers, anything else as doubles. NaN passes only `ne`. */
PORTABLE bool scalar_compare(Scalar value, Comparison comparison, Scalar bound) {
    bool as_doubles = type_is_float(value.type) || type_is_float(bound.type);
    bool less = as_doubles ? scalar_to_double(value) < scalar_to_double(bound)
                           : scalar_to_int64(value) < scalar_to_int64(bound);
    bool greater = as_doubles ? scalar_to_double(value) > scalar_to_double(bound)
                              : scalar_to_int64(value) > scalar_to_int64(bound);
    bool equal =
        as_doubles ? scalar_to_double(value) == scalar_to_double(bound) : !less && !greater;
    switch (comparison) {
    case COMPARE_GE:
        return greater || equal;
    case COMPARE_GT:
        return greater;
    case COMPARE_LE:
        return less || equal;
    case COMPARE_LT:
        return less;
    case COMPARE_EQ:
        return equal;
    default:
        return !equal;
    }
}
