/* Monoids and multiplies. A row of these two lists is all that there is to an operator: its name,
 * its meaning on both back ends, and what kernels may assume of it. An expression is over `x`, `y`
 * and the functions of values.h, and ring.h compiles it for each type. */
#pragma once

#include "engine/algebra/type.h"

/* A float's min and max pass over NaN, as in GraphBLAS, so its highest and lowest are both NaN. */
typedef enum {
    IDENTITY_ZERO,
    IDENTITY_ONE,
    IDENTITY_HIGHEST,
    IDENTITY_LOWEST,
    IDENTITY_ALL_BITS,
} Identity;

/* The sums of at least one product that may stop there. */
typedef enum {
    TERMINAL_NONE,
    TERMINAL_TRUE,
    TERMINAL_FALSE,
    TERMINAL_ALL,
    TERMINAL_ZERO,   /* Of integers: a float's zero times infinity is NaN. */
    TERMINAL_LOWEST, /* These two are a float's infinities. */
    TERMINAL_HIGHEST,
    TERMINAL_ALL_BITS,
} Terminal;

typedef enum {
    SUMS_ARITHMETIC, /* A sum may be larger than any of its terms. */
    SUMS_CHOICE,     /* It is one of its terms. */
    SUMS_LOGIC,      /* It is a bool. */
    SUMS_BITS,
} Sums;

enum { MAX_ATOMIC_BYTES = 8 };

/* The instruction that adds to a sum which other threads add to, for values up to that size. */
typedef enum { ATOMIC_ADD, ATOMIC_MIN, ATOMIC_MAX, ATOMIC_COMPARE_SWAP } Atomic;

/* X(constant, name, expression, identity, terminal, idempotent, sums, atomic). `any` takes the
 * greater value: a valid choice that gives it an identity, so kernels need not treat it apart. */
#define MONOID_LIST(X)                                                                             \
    X(MONOID_PLUS, "plus", sum_of(x, y), IDENTITY_ZERO, TERMINAL_NONE, false, SUMS_ARITHMETIC,     \
      ATOMIC_ADD)                                                                                  \
    X(MONOID_TIMES, "times", product_of(x, y), IDENTITY_ONE, TERMINAL_ZERO, false,                 \
      SUMS_ARITHMETIC, ATOMIC_COMPARE_SWAP)                                                        \
    X(MONOID_MIN, "min", lesser_of(x, y), IDENTITY_HIGHEST, TERMINAL_LOWEST, true, SUMS_CHOICE,    \
      ATOMIC_MIN)                                                                                  \
    X(MONOID_MAX, "max", greater_of(x, y), IDENTITY_LOWEST, TERMINAL_HIGHEST, true, SUMS_CHOICE,   \
      ATOMIC_MAX)                                                                                  \
    X(MONOID_ANY, "any", greater_of(x, y), IDENTITY_LOWEST, TERMINAL_ALL, true, SUMS_CHOICE,       \
      ATOMIC_MAX)                                                                                  \
    X(MONOID_LOR, "lor", is_true(x) || is_true(y), IDENTITY_ZERO, TERMINAL_TRUE, true, SUMS_LOGIC, \
      ATOMIC_COMPARE_SWAP)                                                                         \
    X(MONOID_LAND, "land", is_true(x) && is_true(y), IDENTITY_ONE, TERMINAL_FALSE, true,           \
      SUMS_LOGIC, ATOMIC_COMPARE_SWAP)                                                             \
    X(MONOID_LXOR, "lxor", is_true(x) != is_true(y), IDENTITY_ZERO, TERMINAL_NONE, false,          \
      SUMS_LOGIC, ATOMIC_COMPARE_SWAP)                                                             \
    X(MONOID_EQ, "eq", is_true(x) == is_true(y), IDENTITY_ONE, TERMINAL_NONE, false, SUMS_LOGIC,   \
      ATOMIC_COMPARE_SWAP)                                                                         \
    X(MONOID_BOR, "bor", from_bits<Value>(bits_of(x) | bits_of(y)), IDENTITY_ZERO,                 \
      TERMINAL_ALL_BITS, true, SUMS_BITS, ATOMIC_COMPARE_SWAP)                                     \
    X(MONOID_BAND, "band", from_bits<Value>(bits_of(x) & bits_of(y)), IDENTITY_ALL_BITS,           \
      TERMINAL_ZERO, true, SUMS_BITS, ATOMIC_COMPARE_SWAP)                                         \
    X(MONOID_BXOR, "bxor", from_bits<Value>(bits_of(x) ^ bits_of(y)), IDENTITY_ZERO,               \
      TERMINAL_NONE, false, SUMS_BITS, ATOMIC_COMPARE_SWAP)                                        \
    X(MONOID_BXNOR, "bxnor", from_bits<Value>(~(bits_of(x) ^ bits_of(y))), IDENTITY_ALL_BITS,      \
      TERMINAL_NONE, false, SUMS_BITS, ATOMIC_COMPARE_SWAP)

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
    GIVES_RANK,       /* 0 or 1 in its operands' type, by how they compare. */
    GIVES_QUOTIENT,   /* A number that an integer type may hold only in part. */
    GIVES_BITS,       /* An integer, from its operands' bits. */
    GIVES_EQUALITY,   /* A bool. */
    GIVES_ORDER,      /* A bool, by its operands' order. */
    GIVES_POSITION,
    GIVES_OWN, /* Whatever its function does. */
} Gives;

/* X(constant, name, expression, reads, gives, its form with the operands swapped). One with no
 * name cannot be asked for: it is another's flipped form, or the engine's own. */
#define MULTIPLY_LIST(X)                                                                           \
    X(MULTIPLY_TIMES, "times", product_of(x, y), READS_BOTH, GIVES_ARITHMETIC, MULTIPLY_TIMES)     \
    X(MULTIPLY_PLUS, "plus", sum_of(x, y), READS_BOTH, GIVES_ARITHMETIC, MULTIPLY_PLUS)            \
    X(MULTIPLY_MINUS, "minus", difference_of(x, y), READS_BOTH, GIVES_ARITHMETIC, MULTIPLY_RMINUS) \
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
    X(MULTIPLY_RMINUS, "rminus", difference_of(y, x), READS_BOTH, GIVES_ARITHMETIC,                \
      MULTIPLY_MINUS)                                                                              \
    X(MULTIPLY_DIV, "div", outlined_quotient_of(x, y), READS_BOTH, GIVES_QUOTIENT, MULTIPLY_RDIV)  \
    X(MULTIPLY_RDIV, "rdiv", outlined_quotient_of(y, x), READS_BOTH, GIVES_QUOTIENT, MULTIPLY_DIV) \
    X(MULTIPLY_POW, "pow", outlined_power_of(x, y), READS_BOTH, GIVES_QUOTIENT, MULTIPLY_RPOW)     \
    X(MULTIPLY_LXOR, "lxor", is_true(x) != is_true(y), READS_BOTH, GIVES_LOGIC, MULTIPLY_LXOR)     \
    X(MULTIPLY_BOR, "bor", from_bits<Input>(bits_of(x) | bits_of(y)), READS_BOTH, GIVES_BITS,      \
      MULTIPLY_BOR)                                                                                \
    X(MULTIPLY_BAND, "band", from_bits<Input>(bits_of(x) & bits_of(y)), READS_BOTH, GIVES_BITS,    \
      MULTIPLY_BAND)                                                                               \
    X(MULTIPLY_BXOR, "bxor", from_bits<Input>(bits_of(x) ^ bits_of(y)), READS_BOTH, GIVES_BITS,    \
      MULTIPLY_BXOR)                                                                               \
    X(MULTIPLY_BXNOR, "bxnor", from_bits<Input>(~(bits_of(x) ^ bits_of(y))), READS_BOTH,           \
      GIVES_BITS, MULTIPLY_BXNOR)                                                                  \
    X(MULTIPLY_BSHIFT, "bshift", shift_of(x, y), READS_BOTH, GIVES_BITS, MULTIPLY_RBSHIFT)         \
    X(MULTIPLY_ISEQ, "iseq", is_equal(x, y), READS_BOTH, GIVES_RANK, MULTIPLY_ISEQ)                \
    X(MULTIPLY_ISNE, "isne", !is_equal(x, y), READS_BOTH, GIVES_RANK, MULTIPLY_ISNE)               \
    X(MULTIPLY_ISLT, "islt", is_less(x, y), READS_BOTH, GIVES_RANK, MULTIPLY_ISGT)                 \
    X(MULTIPLY_ISLE, "isle", is_less(x, y) || is_equal(x, y), READS_BOTH, GIVES_RANK,              \
      MULTIPLY_ISGE)                                                                               \
    X(MULTIPLY_ISGT, "isgt", is_less(y, x), READS_BOTH, GIVES_RANK, MULTIPLY_ISLT)                 \
    X(MULTIPLY_ISGE, "isge", is_less(y, x) || is_equal(x, y), READS_BOTH, GIVES_RANK,              \
      MULTIPLY_ISLE)                                                                               \
    X(MULTIPLY_RPOW, NULL, outlined_power_of(y, x), READS_BOTH, GIVES_QUOTIENT, MULTIPLY_POW)      \
    X(MULTIPLY_RBSHIFT, NULL, shift_of(y, x), READS_BOTH, GIVES_BITS, MULTIPLY_BSHIFT)             \
    X(MULTIPLY_TIMES_WRAPS, NULL, product_wraps(x, y), READS_BOTH, GIVES_EQUALITY,                 \
      MULTIPLY_TIMES_WRAPS)                                                                        \
    X(MULTIPLY_PLUS_WRAPS, NULL, sum_wraps(x, y), READS_BOTH, GIVES_EQUALITY, MULTIPLY_PLUS_WRAPS) \
    X(MULTIPLY_MINUS_WRAPS, NULL, difference_wraps(x, y), READS_BOTH, GIVES_EQUALITY,              \
      MULTIPLY_RMINUS_WRAPS)                                                                       \
    X(MULTIPLY_RMINUS_WRAPS, NULL, difference_wraps(y, x), READS_BOTH, GIVES_EQUALITY,             \
      MULTIPLY_MINUS_WRAPS)

/* An operator of one's own is an expression, and has no row. */
#define OPERATOR_CONSTANT(constant, ...) constant,
typedef enum { MONOID_LIST(OPERATOR_CONSTANT) MONOID_COUNT, MONOID_OWN } Monoid;
typedef enum { MULTIPLY_LIST(OPERATOR_CONSTANT) MULTIPLY_COUNT, MULTIPLY_OWN } Multiply;
#undef OPERATOR_CONSTANT

extern const char *const MONOID_NAMES[MONOID_COUNT];
extern const char *const MULTIPLY_NAMES[MULTIPLY_COUNT];

typedef struct Function Function;
typedef struct OwnMonoid OwnMonoid;

/* What it points at belongs to the job, and is read on the host alone. */
typedef struct {
    Monoid monoid;
    Multiply multiply;
    const OwnMonoid *own_monoid;  /* For MONOID_OWN. */
    const Function *own_multiply; /* For MULTIPLY_OWN. */
    bool is_flipped;              /* That function takes x and y swapped, and i and j. */
} Semiring;

PORTABLE Semiring semiring_of(Monoid monoid, Multiply multiply) {
    Semiring semiring = {monoid, multiply, 0, 0, false};
    return semiring;
}

/* The same monoid with a built-in multiply. */
PORTABLE Semiring semiring_with_multiply(Semiring semiring, Multiply multiply) {
    Semiring other = {semiring.monoid, multiply, semiring.own_monoid, 0, false};
    return other;
}

PORTABLE bool semiring_is_own(Semiring semiring) {
    return semiring.monoid == MONOID_OWN || semiring.multiply == MULTIPLY_OWN;
}

/* Reads MONOID_MULTIPLY, such as "min_plus". */
bool semiring_parse(const char *name, Semiring *semiring);

typedef struct {
    Identity identity;
    Terminal terminal;
    bool is_idempotent;
    Sums sums;
    Atomic atomic;
} MonoidTraits;

/* A switch, and no table, so that it folds away for a constant and needs no device memory. */
PORTABLE MonoidTraits monoid_traits(Monoid monoid) {
    switch (monoid) {
#define MONOID_CASE(constant, name, expression, identity, terminal, idempotent, sums, atomic)      \
    case constant: {                                                                               \
        MonoidTraits traits = {identity, terminal, idempotent, sums, atomic};                      \
        return traits;                                                                             \
    }
        MONOID_LIST(MONOID_CASE)
#undef MONOID_CASE
    case MONOID_OWN:
    case MONOID_COUNT:
        break;
    }
    /* Nothing is assumed of it. Its identity and terminal are in its OwnMonoid. */
    MonoidTraits own = {IDENTITY_ZERO, TERMINAL_NONE, false, SUMS_ARITHMETIC, ATOMIC_COMPARE_SWAP};
    return own;
}

typedef struct {
    int reads;
    Gives gives;
    Multiply flipped;
} MultiplyTraits;

/* For MULTIPLY_OWN, ask semiring_reads and semiring_flip. */
MultiplyTraits multiply_traits(Multiply multiply);

PORTABLE bool monoid_is_logical(Monoid monoid) {
    return monoid_traits(monoid).sums == SUMS_LOGIC;
}

/* Whether sums end early so often that a test of each term pays for itself. */
PORTABLE bool monoid_can_stop(Monoid monoid) {
    Terminal terminal = monoid_traits(monoid).terminal;
    return terminal == TERMINAL_TRUE || terminal == TERMINAL_FALSE || terminal == TERMINAL_ALL;
}

PORTABLE bool monoid_is_arithmetic(Monoid monoid) {
    return monoid_traits(monoid).sums == SUMS_ARITHMETIC;
}

/* The semiring of B' A'. */
Semiring semiring_flip(Semiring semiring);
/* Whether that is known to be the same one. */
bool semiring_commutes(Semiring semiring);

int semiring_reads(Semiring semiring); /* A sum of READS_ flags. */
bool semiring_reads_first(Semiring semiring);
bool semiring_reads_second(Semiring semiring);

bool multiply_is_positional(Multiply multiply);
bool multiply_is_comparison(Multiply multiply);

/* Whether no generic ring has its operators. Division and powers are so long that they would take
 * half as many registers again in each of a GPU's generic kernels. */
bool semiring_needs_own_kernel(Semiring semiring);

/* Whether it asks which of two values is the greater, as it cannot of complex ones. */
bool semiring_needs_order(Semiring semiring);

/* A semiring with its types: all that a product's kernel is compiled for. */
typedef struct {
    Semiring semiring;
    Type first; /* The operands' types differ only under a multiply of one's own. */
    Type second;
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

/* For operands that are read in `type`. Positions are always worked out in int64. A multiply of
 * one's own has its types already. */
Signature signature_of(Semiring semiring, Type type);

/* Whether threads may add terms to one sum as they come: it has an atomic, and comes out the same
 * in any order. A float sum made that way would gather an error with each term. */
bool signature_sums_atomically(Signature signature);

PORTABLE Signature built_in_signature(Monoid monoid, Multiply multiply, Type input, Type output) {
    Signature signature = {semiring_of(monoid, multiply), input, input, output};
    return signature;
}

/* Whether it is that built-in ring. */
PORTABLE bool signature_is(Signature signature, Monoid monoid, Multiply multiply, Type input,
                           Type output) {
    return signature.semiring.monoid == monoid && signature.semiring.multiply == multiply &&
           signature.first == input && signature.output == output;
}

Signature signature_flip(Signature signature);

/* Whether GENERIC_RING_LIST serves it. */
bool signature_has_generic_ring(Signature signature);
