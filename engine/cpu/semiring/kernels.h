/* The loops that compute with values, compiled once for each type. Everything that only follows
 * patterns is written once, elsewhere, and hands these its work in batches. */
#pragma once

#include "engine/algebra/semiring.h"
#include "engine/matrix/view.h"

/* The semirings that get loops of their own. X(monoid, multiply, extra arguments) */
#define HOT_SEMIRING_LIST(X, ...)                                                                  \
    X(MONOID_PLUS, MULTIPLY_TIMES, __VA_ARGS__)                                                    \
    X(MONOID_PLUS, MULTIPLY_FIRST, __VA_ARGS__)                                                    \
    X(MONOID_PLUS, MULTIPLY_SECOND, __VA_ARGS__)                                                   \
    X(MONOID_MIN, MULTIPLY_PLUS, __VA_ARGS__)                                                      \
    X(MONOID_LOR, MULTIPLY_LAND, __VA_ARGS__)

/* A slot's value is items[slot & mask], so an iso matrix is one item under a mask of zero. */
typedef struct {
    const void *items;
    uint64_t mask;
} Values;

typedef struct TypedKernels TypedKernels;

/* A semiring, bound to its operands' values. */
typedef struct {
    const TypedKernels *kernels;
    Semiring semiring;
    Values first;
    Values second;
    Scalar identity;
    /* Every product is `constant`, as under `pair`, so a sum needs only their number. */
    bool is_constant;
    Scalar constant;
    bool one_product_decides; /* They are constant, and adding more changes nothing. */
} Arithmetic;

/* The views were opened with READ_VALUES, have one type, and outlive the result. */
Arithmetic arithmetic_bind(Semiring semiring, const View *first, const View *second);

/* Some rows of y = A x. Slots outside `slots` are left out, which lets a row be shared. */
typedef struct {
    const View *a;
    const View *x;
    const View *mask; /* Or NULL. */
    bool complement;
    Span rows;
    Span slots;
    const uint32_t *order; /* NULL, or the order in which to take `rows`, counted from the first. */
    void *sums;            /* One for each of `rows`, as is `present`. */
    uint8_t *present;
} Pull;

enum { BATCH = 256 };

/* Slots of the two operands that are to be multiplied. */
typedef struct {
    uint64_t first[BATCH];
    uint64_t second[BATCH];
} Pairs;

/* One entry of the first operand times consecutive entries of the second. */
typedef struct {
    uint64_t first;
    Span second;
    const uint32_t *cells; /* Where in `sums` each product is added. */
    void *sums;
    Span fresh; /* The cells that hold nothing yet. */
} Scaling;

struct TypedKernels {
    Scalar (*identity)(Monoid monoid);
    Scalar (*add)(Monoid monoid, Scalar a, Scalar b);
    /* The sum of `count` copies. */
    Scalar (*repeat)(Monoid monoid, Scalar value, uint64_t count);
    /* The sum of some values; of those that are `present`, unless it is NULL. */
    Scalar (*fold)(Monoid monoid, const void *values, const uint8_t *present, Span span);
    void (*add_atomically)(Monoid monoid, void *sums, uint64_t cell, Scalar term);

    /* Multiplies the operands slot by slot. */
    void (*multiply_slots)(const Arithmetic *arithmetic, Span span, void *products);
    void (*pull)(const Arithmetic *arithmetic, const Pull *pull);
    /* Adds at least one product to `sum`, and returns whether further ones can change it. */
    bool (*add_pairs)(const Arithmetic *arithmetic, const Pairs *pairs, uint32_t count,
                      Scalar *sum);
    void (*add_scaled)(const Arithmetic *arithmetic, const Scaling *scaling);
};

const TypedKernels *kernels_for(Type type);

static inline bool monoid_can_stop(Monoid monoid) {
    return monoid == MONOID_ANY || monoid == MONOID_LOR || monoid == MONOID_LAND;
}
