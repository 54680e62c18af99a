/* The loops that compute with values, compiled once for each ring, or for no ring in batch.h.
 * Everything that only follows patterns is written once, elsewhere, and hands these its work in
 * batches. */
#pragma once

#include "engine/algebra/arithmetic.h"
#include "engine/matrix/view.h"

/* X(input, output, monoid, multiply): the rings that get loops of their own. */
#define CPU_RINGS_OF_NUMBER(X, type)                                                               \
    X(type, type, MONOID_PLUS, MULTIPLY_TIMES)                                                     \
    X(type, type, MONOID_PLUS, MULTIPLY_FIRST)                                                     \
    X(type, type, MONOID_PLUS, MULTIPLY_SECOND)                                                    \
    X(type, type, MONOID_MIN, MULTIPLY_PLUS)
#define CPU_RING_LIST(X)                                                                           \
    CPU_RINGS_OF_NUMBER(X, TYPE_INT32)                                                             \
    CPU_RINGS_OF_NUMBER(X, TYPE_INT64)                                                             \
    CPU_RINGS_OF_NUMBER(X, TYPE_FP32)                                                              \
    CPU_RINGS_OF_NUMBER(X, TYPE_FP64)                                                              \
    X(TYPE_FC64, TYPE_FC64, MONOID_PLUS, MULTIPLY_TIMES)                                           \
    X(TYPE_BOOL, TYPE_BOOL, MONOID_LOR, MULTIPLY_LAND)

/* So many floats are added plainly. A longer sum is cut up, and its pieces added with Kahan's
 * compensation. */
enum { PLAIN_SUM_TERMS = 256 };

/* A slot's value is items[slot & mask], so an iso matrix is one item under a mask of zero. */
typedef struct {
    const void *items;
    uint64_t mask;
} ValueArray;

typedef struct RingLoops RingLoops;

/* A ring, bound to its operands. */
typedef struct {
    const RingLoops *loops;
    Signature signature;
    const View *first_view;
    const View *second_view;
    ValueArray first;
    ValueArray second;
    Scalar identity;
    bool is_compiled; /* Its ring is in CPU_RING_LIST. */
    /* Every product is `constant`, as under `pair`, so a sum needs only their number. */
    bool is_constant;
    Scalar constant;
    bool one_product_decides; /* They are constant, and adding more changes nothing. */
    bool can_stop;            /* For that reason, or at a terminal value. */
} Arithmetic;

/* The views were opened with READ_VALUES, have the input types, and outlive the result. */
Arithmetic arithmetic_bind(Signature signature, const View *first, const View *second);

bool cpu_has_compiled(Signature signature);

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

enum { BATCH = PLAIN_SUM_TERMS };

/* Slots of a row of each operand that are to be multiplied. */
typedef struct {
    uint32_t first_row;
    uint32_t second_row;
    uint64_t first[BATCH];
    uint64_t second[BATCH];
} Pairs;

/* A sum under way, and what rounding has taken from it. */
typedef struct {
    Scalar sum;
    Scalar lost;
} RunningSum;

/* One entry of the first operand times consecutive entries of the second. */
typedef struct {
    uint32_t row;
    uint64_t first;
    Span second;
    const uint32_t *cells; /* Where in `sums` each product is added. */
    void *sums;
    void *lost; /* Beside each sum, if they may be too long to add plainly; otherwise NULL. */
    Span fresh; /* The cells that hold nothing yet. */
} Scaling;

/* Some rows of C = A B for a sparse A and a dense B. Slots outside `slots` are left out. */
typedef struct {
    Span rows;
    Span slots;
    void *sums;       /* A row as wide as B for each of `rows`, as in `present`. */
    uint8_t *present; /* NULL if every sum is known to have a term. */
} DenseRows;

/* The dot products of one row of a full matrix with some rows of another. */
typedef struct {
    uint32_t row;
    const uint32_t *others;
    uint64_t count;
    uint64_t known; /* How many of `others` may be read, in order to fetch their rows early. */
    void *sums;
} DenseDots;

typedef struct {
    void (*rows)(const Arithmetic *arithmetic, const DenseRows *rows);
    void (*dots)(const Arithmetic *arithmetic, const DenseDots *dots);
} DenseLoops;

const DenseLoops *dense_loops(const Arithmetic *arithmetic);

struct RingLoops {
    void (*pull)(const Arithmetic *arithmetic, const Pull *pull);
    /* Adds at least one product to the sum, and returns whether further ones can change it. */
    bool (*add_pairs)(const Arithmetic *arithmetic, const Pairs *pairs, uint32_t count,
                      RunningSum *running);
    /* The sum of `count` constant products. */
    void (*repeat)(const Arithmetic *arithmetic, uint64_t count, Scalar *sum);
    void (*add_scaled)(const Arithmetic *arithmetic, const Scaling *scaling);
};

/* These take any monoid, and ignore the semiring's multiply. */

Scalar sum_identity(const Semiring *semiring, Type type);
Scalar sum_of_copies(const Semiring *semiring, Scalar value, uint64_t count);

/* The sum of some values; of those that are `present`, unless it is NULL. */
Scalar values_fold(const Semiring *semiring, Type type, const void *values, const uint8_t *present,
                   Span span);

/* Only where signature_sums_atomically. */
void values_add_atomically(const Semiring *semiring, void *sums, uint64_t cell, const Scalar *term);

/* Adds a term of its type to a sum that no other thread has. */
void scalar_add_to(const Semiring *semiring, Scalar *sum, const Scalar *term);
