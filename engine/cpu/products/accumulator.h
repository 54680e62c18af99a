/* One thread's workspace for a row of C = A B. Each column that gets a product is given the next
 * free cell. A table finds a column's cell: directly where the thread can afford a table as wide
 * as C, and otherwise by hashing. Products are added in the order of A's entries. */
#pragma once

#include "engine/backend/registry.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/shortlist.h"
#include "engine/device/pool.h"

/* What every row of one product has in common. */
typedef struct {
    View a;
    View b;
    View mask;
    bool has_mask;
    bool complement;
    Arithmetic arithmetic;
    uint32_t widest_row;  /* A bound on the columns that get a product in any one row. */
    uint64_t longest_sum; /* And on the products in any one entry. */
    bool is_direct;
    KeepPerRow keep; /* All, unless some row may have more. */
} RowProduct;

/* The columns of one row of C that lie in a range. */
typedef struct {
    uint32_t position; /* In A. */
    Span cols;
    uint64_t products; /* A bound. */
} RowPiece;

typedef struct {
    const RowProduct *product;
    Pacer pacer;
    uint32_t *table; /* A column's cell plus one, or zero. */
    uint32_t hash_secret;
    uint32_t hash_mask;
    uint32_t count;
    uint32_t *columns; /* By cell. */
    void *sums;
    void *lost; /* Beside each sum, if some may be too long to add plainly. */
    uint32_t *spare;

    /* Under `keep`: room for a whole row, of which only the best entries are passed on. */
    uint32_t *whole_indices;
    void *whole_values;
    uint8_t *is_kept;
    Shortlist best;
} Accumulator;

Accumulator *accumulator_create(Pool *pool, const RowProduct *product);

/* Each returns how many entries the piece has, or keeps: then it is a whole row. If the run stops
 * they give too few. */
uint32_t accumulator_count(Accumulator *accumulator, RowPiece piece);
uint32_t accumulator_write(Accumulator *accumulator, RowPiece piece, uint32_t *indices,
                           void *values);
uint32_t accumulator_sum(Accumulator *accumulator, RowPiece piece, Scalar *sum);
