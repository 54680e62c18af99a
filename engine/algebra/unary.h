/* The operators of one operand, which `apply` takes by name and an expression calls. */
#pragma once

#include "engine/algebra/type.h"

/* What an operator gives for an operand of some type. */
typedef enum {
    UNARY_SAME,      /* That type. */
    UNARY_MAGNITUDE, /* The same, but a complex number gives a real one. */
    UNARY_FLOAT,     /* The same, but an integer is first made fp64. */
    UNARY_BITS,      /* The same, for integers alone. */
    UNARY_BOOL,
} UnaryGives;

/* X(constant, name, expression of x in the functions of functions.h, gives) */
#define UNARY_LIST(X)                                                                              \
    X(UNARY_IDENTITY, "identity", x, UNARY_SAME)                                                   \
    X(UNARY_ABS, "abs", magnitude_of(x), UNARY_MAGNITUDE)                                          \
    X(UNARY_AINV, "ainv", negation_of(x), UNARY_SAME)                                              \
    X(UNARY_MINV, "minv", quotient_of(convert<T>(1), x), UNARY_SAME)                               \
    X(UNARY_ONE, "one", convert<T>(1), UNARY_SAME)                                                 \
    X(UNARY_LNOT, "lnot", !is_true(x), UNARY_SAME)                                                 \
    X(UNARY_BNOT, "bnot", from_bits<T>(~bits_of(x)), UNARY_BITS)                                   \
    X(UNARY_POPCOUNT, "popcount", ones_of(x), UNARY_BITS)                                          \
    X(UNARY_FLOOR, "floor", floor_of(x), UNARY_SAME)                                               \
    X(UNARY_CEIL, "ceil", ceiling_of(x), UNARY_SAME)                                               \
    X(UNARY_ROUND, "round", rounded(x), UNARY_SAME)                                                \
    X(UNARY_SQRT, "sqrt", root_of(x), UNARY_FLOAT)                                                 \
    X(UNARY_EXP, "exp", exp_of(x), UNARY_FLOAT)                                                    \
    X(UNARY_LOG, "log", log_of(x), UNARY_FLOAT)                                                    \
    X(UNARY_LOG1P, "log1p", log1p_of(x), UNARY_FLOAT)                                              \
    X(UNARY_TANH, "tanh", tanh_of(x), UNARY_FLOAT)                                                 \
    X(UNARY_ISNAN, "isnan", is_nan(x), UNARY_BOOL)

#define UNARY_CONSTANT(constant, ...) constant,
typedef enum { UNARY_LIST(UNARY_CONSTANT) UNARY_COUNT } Unary;
#undef UNARY_CONSTANT

extern const char *const UNARY_NAMES[UNARY_COUNT];

UnaryGives unary_gives(Unary unary);
