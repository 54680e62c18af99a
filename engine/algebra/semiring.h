/* Monoids and multiplies. A row of these two lists is all that there is to an operator: its name,
 * its meaning on both back ends, and what kernels may assume of it. An expression is over `x`, `y`
 * and the functions of values.h, and ring.h compiles it for each type. */
#pragma once

#include "engine/algebra/type.h"

/* A float's min and max pass over NaN, as in GraphBLAS, so its highest and lowest are both NaN. */
typedef enum { IDENTITY_ZERO, IDENTITY_ONE, IDENTITY_HIGHEST, IDENTITY_LOWEST } Identity;

/* The sums of at least one product that may stop there. */
typedef enum { TERMINAL_NONE, TERMINAL_TRUE, TERMINAL_FALSE, TERMINAL_ALL } Terminal;

enum { MAX_ATOMIC_BYTES = 8 };

/* The instruction that adds to a sum which other threads add to, for values up to that size. */
typedef enum { ATOMIC_ADD, ATOMIC_MIN, ATOMIC_MAX, ATOMIC_COMPARE_SWAP } Atomic;

/* X(constant, name, expression, identity, terminal, idempotent, logical, atomic). `any` takes the
 * greater value: a valid choice that gives it an identity, so kernels need not treat it apart. */
#define MONOID_LIST(X)                                                                             \
    X(MONOID_PLUS, "plus", sum_of(x, y), IDENTITY_ZERO, TERMINAL_NONE, false, false, ATOMIC_ADD)   \
    X(MONOID_TIMES, "times", product_of(x, y), IDENTITY_ONE, TERMINAL_NONE, false, false,          \
      ATOMIC_COMPARE_SWAP)                                                                         \
    X(MONOID_MIN, "min", lesser_of(x, y), IDENTITY_HIGHEST, TERMINAL_NONE, true, false,            \
      ATOMIC_MIN)                                                                                  \
    X(MONOID_MAX, "max", greater_of(x, y), IDENTITY_LOWEST, TERMINAL_NONE, true, false,            \
      ATOMIC_MAX)                                                                                  \
    X(MONOID_ANY, "any", greater_of(x, y), IDENTITY_LOWEST, TERMINAL_ALL, true, false, ATOMIC_MAX) \
    X(MONOID_LOR, "lor", is_true(x) || is_true(y), IDENTITY_ZERO, TERMINAL_TRUE, true, true,       \
      ATOMIC_COMPARE_SWAP)                                                                         \
    X(MONOID_LAND, "land", is_true(x) && is_true(y), IDENTITY_ONE, TERMINAL_FALSE, true, true,     \
      ATOMIC_COMPARE_SWAP)                                                                         \
    X(MONOID_LXOR, "lxor", is_true(x) != is_true(y), IDENTITY_ZERO, TERMINAL_NONE, false, true,    \
      ATOMIC_COMPARE_SWAP)

/* What a multiply reads of A[i,k] and B[k,j]. In y = A x, j is 0. */
enum {
    READS_NOTHING = 0,
    READS_X = 1,
    READS_Y = 2,
    READS_I = 4,
    READS_K = 8,
    READS_J = 16,
    READS_BOTH = READS_X | READS_Y,
    READS_POSITION = READS_I | READS_K | READS_J,
};

/* What a multiply gives, which decides a job's types. */
typedef enum {
    GIVES_ARITHMETIC, /* A number that may be larger than either operand. */
    GIVES_OPERAND,    /* One of its operands. */
    GIVES_EXTREME,    /* One of its operands, by their order. */
    GIVES_LOGIC,      /* 0 or 1 in its operands' type, by whether they are zero. */
    GIVES_EQUALITY,   /* A bool. */
    GIVES_ORDER,      /* A bool, by its operands' order. */
    GIVES_POSITION,
} Gives;

/* X(constant, name, expression, reads, gives, its form with the operands swapped). One with no
 * name cannot be asked for: it is another's flipped form, or the engine's own. */
#define MULTIPLY_LIST(X)                                                                           \
    X(MULTIPLY_TIMES, "times", product_of(x, y), READS_BOTH, GIVES_ARITHMETIC, MULTIPLY_TIMES)     \
    X(MULTIPLY_PLUS, "plus", sum_of(x, y), READS_BOTH, GIVES_ARITHMETIC, MULTIPLY_PLUS)            \
    X(MULTIPLY_MINUS, "minus", difference_of(x, y), READS_BOTH, GIVES_ARITHMETIC,                  \
      MULTIPLY_REVERSE_MINUS)                                                                      \
    X(MULTIPLY_MIN, "min", lesser_of(x, y), READS_BOTH, GIVES_EXTREME, MULTIPLY_MIN)               \
    X(MULTIPLY_MAX, "max", greater_of(x, y), READS_BOTH, GIVES_EXTREME, MULTIPLY_MAX)              \
    X(MULTIPLY_FIRST, "first", x, READS_X, GIVES_OPERAND, MULTIPLY_SECOND)                         \
    X(MULTIPLY_SECOND, "second", y, READS_Y, GIVES_OPERAND, MULTIPLY_FIRST)                        \
    X(MULTIPLY_PAIR, "pair", true, READS_NOTHING, GIVES_LOGIC, MULTIPLY_PAIR)                      \
    X(MULTIPLY_LAND, "land", is_true(x) && is_true(y), READS_BOTH, GIVES_LOGIC, MULTIPLY_LAND)     \
    X(MULTIPLY_LOR, "lor", is_true(x) || is_true(y), READS_BOTH, GIVES_LOGIC, MULTIPLY_LOR)        \
    X(MULTIPLY_EQ, "eq", is_equal(x, y), READS_BOTH, GIVES_EQUALITY, MULTIPLY_EQ)                  \
    X(MULTIPLY_NE, "ne", !is_equal(x, y), READS_BOTH, GIVES_EQUALITY, MULTIPLY_NE)                 \
    X(MULTIPLY_LT, "lt", is_less(x, y), READS_BOTH, GIVES_ORDER, MULTIPLY_GT)                      \
    X(MULTIPLY_LE, "le", is_less(x, y) || is_equal(x, y), READS_BOTH, GIVES_ORDER, MULTIPLY_GE)    \
    X(MULTIPLY_GT, "gt", is_less(y, x), READS_BOTH, GIVES_ORDER, MULTIPLY_LT)                      \
    X(MULTIPLY_GE, "ge", is_less(y, x) || is_equal(x, y), READS_BOTH, GIVES_ORDER, MULTIPLY_LE)    \
    X(MULTIPLY_FIRSTI, "firsti", at.i, READS_I, GIVES_POSITION, MULTIPLY_SECONDJ)                  \
    X(MULTIPLY_FIRSTJ, "firstj", at.k, READS_K, GIVES_POSITION, MULTIPLY_SECONDI)                  \
    X(MULTIPLY_SECONDI, "secondi", at.k, READS_K, GIVES_POSITION, MULTIPLY_FIRSTJ)                 \
    X(MULTIPLY_SECONDJ, "secondj", at.j, READS_J, GIVES_POSITION, MULTIPLY_FIRSTI)                 \
    X(MULTIPLY_FIRSTI1, "firsti1", at.i + 1, READS_I, GIVES_POSITION, MULTIPLY_SECONDJ1)           \
    X(MULTIPLY_FIRSTJ1, "firstj1", at.k + 1, READS_K, GIVES_POSITION, MULTIPLY_SECONDI1)           \
    X(MULTIPLY_SECONDI1, "secondi1", at.k + 1, READS_K, GIVES_POSITION, MULTIPLY_FIRSTJ1)          \
    X(MULTIPLY_SECONDJ1, "secondj1", at.j + 1, READS_J, GIVES_POSITION, MULTIPLY_FIRSTI1)          \
    X(MULTIPLY_REVERSE_MINUS, NULL, difference_of(y, x), READS_BOTH, GIVES_ARITHMETIC,             \
      MULTIPLY_MINUS)                                                                              \
    X(MULTIPLY_TIMES_WRAPS, NULL, product_wraps(x, y), READS_BOTH, GIVES_EQUALITY,                 \
      MULTIPLY_TIMES_WRAPS)                                                                        \
    X(MULTIPLY_PLUS_WRAPS, NULL, sum_wraps(x, y), READS_BOTH, GIVES_EQUALITY, MULTIPLY_PLUS_WRAPS) \
    X(MULTIPLY_MINUS_WRAPS, NULL, difference_wraps(x, y), READS_BOTH, GIVES_EQUALITY,              \
      MULTIPLY_REVERSE_MINUS_WRAPS)                                                                \
    X(MULTIPLY_REVERSE_MINUS_WRAPS, NULL, difference_wraps(y, x), READS_BOTH, GIVES_EQUALITY,      \
      MULTIPLY_MINUS_WRAPS)

#define OPERATOR_CONSTANT(constant, ...) constant,
typedef enum { MONOID_LIST(OPERATOR_CONSTANT) MONOID_COUNT } Monoid;
typedef enum { MULTIPLY_LIST(OPERATOR_CONSTANT) MULTIPLY_COUNT } Multiply;
#undef OPERATOR_CONSTANT

extern const char *const MONOID_NAMES[MONOID_COUNT];
extern const char *const MULTIPLY_NAMES[MULTIPLY_COUNT];

typedef struct {
    Monoid monoid;
    Multiply multiply;
} Semiring;

/* Reads MONOID_MULTIPLY, such as "min_plus". */
bool semiring_parse(const char *name, Semiring *semiring);

typedef struct {
    Identity identity;
    Terminal terminal;
    bool is_idempotent;
    bool is_logical;
    Atomic atomic;
} MonoidTraits;

/* A switch, and no table, so that it folds away for a constant and needs no device memory. */
PORTABLE MonoidTraits monoid_traits(Monoid monoid) {
    switch (monoid) {
#define MONOID_CASE(constant, name, expression, identity, terminal, idempotent, logical, atomic)   \
    case constant: {                                                                               \
        MonoidTraits traits = {identity, terminal, idempotent, logical, atomic};                   \
        return traits;                                                                             \
    }
        MONOID_LIST(MONOID_CASE)
#undef MONOID_CASE
    case MONOID_COUNT:
        break;
    }
    __builtin_unreachable();
}

typedef struct {
    int reads;
    Gives gives;
    Multiply flipped;
} MultiplyTraits;

MultiplyTraits multiply_traits(Multiply multiply);

PORTABLE bool monoid_is_logical(Monoid monoid) {
    return monoid_traits(monoid).is_logical;
}

PORTABLE bool monoid_can_stop(Monoid monoid) {
    return monoid_traits(monoid).terminal != TERMINAL_NONE;
}

/* Whether a sum may be larger than any of its terms. */
PORTABLE bool monoid_is_arithmetic(Monoid monoid) {
    return !monoid_traits(monoid).is_idempotent && !monoid_is_logical(monoid);
}

Multiply multiply_flip(Multiply multiply);
bool multiply_reads_first(Multiply multiply);
bool multiply_reads_second(Multiply multiply);
bool multiply_is_positional(Multiply multiply);
bool multiply_is_comparison(Multiply multiply);

/* Whether it asks which of two values is the greater, as it cannot of complex ones. */
bool semiring_needs_order(Semiring semiring);

/* A semiring with its types: all that a product's kernel is compiled for. */
typedef struct {
    Semiring semiring;
    Type input;  /* Of both operands. */
    Type output; /* Of each product, and of their sum. */
} Signature;

/* X(input, output): the pairs that have generic kernels, which take any operators at run time.
 * Beside each type's own are those for a bool result, those for counting comparisons, the first of
 * which also gives positions, and one that estimates an integer sum. */
#define GENERIC_RING_LIST(X)                                                                       \
    X(TYPE_BOOL, TYPE_BOOL)                                                                        \
    X(TYPE_INT32, TYPE_INT32)                                                                      \
    X(TYPE_INT64, TYPE_INT64)                                                                      \
    X(TYPE_FP32, TYPE_FP32)                                                                        \
    X(TYPE_FP64, TYPE_FP64)                                                                        \
    X(TYPE_FC64, TYPE_FC64)                                                                        \
    X(TYPE_INT32, TYPE_BOOL)                                                                       \
    X(TYPE_INT64, TYPE_BOOL)                                                                       \
    X(TYPE_FP32, TYPE_BOOL)                                                                        \
    X(TYPE_FP64, TYPE_BOOL)                                                                        \
    X(TYPE_FC64, TYPE_BOOL)                                                                        \
    X(TYPE_BOOL, TYPE_INT64)                                                                       \
    X(TYPE_INT32, TYPE_INT64)                                                                      \
    X(TYPE_FP32, TYPE_INT64)                                                                       \
    X(TYPE_FP64, TYPE_INT64)                                                                       \
    X(TYPE_FC64, TYPE_INT64)                                                                       \
    X(TYPE_INT64, TYPE_FP64)

/* For operands that are read in `type`. Positions are always worked out in int64. */
Signature signature_of(Semiring semiring, Type type);

/* Whether threads may add terms to one sum as they come: it has an atomic, and comes out the same
 * in any order. A float sum made that way would gather an error with each term. */
bool signature_sums_atomically(Signature signature);

PORTABLE bool signature_equals(Signature a, Signature b) {
    return a.semiring.monoid == b.semiring.monoid && a.semiring.multiply == b.semiring.multiply &&
           a.input == b.input && a.output == b.output;
}
