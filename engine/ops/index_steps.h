/* The loops of index.c, kronecker.c and rows.c. */
#pragma once

#include "engine/backend/backend.h"
#include "engine/matrix/draft.h"
#include "engine/parallel/step.h"

/* first, first + 1, ..., as int32 or int64. */
DECLARE_STEP(count_up, Run *run, int64_t first, uint64_t count, Type type, void *values);

/* For each slot of an int64 vector, where its value stands in the ascending full vector `sorted`,
 * or -1. A NULL `sorted` is the `count` numbers from `first`. */
DECLARE_STEP(find_positions, Run *run, Matrix *numbers, Matrix *sorted, int64_t first,
             uint32_t count, int32_t *positions);

/* For each slot of `positions`, the entry of the vector `source` there. `found` may be NULL. */
DECLARE_STEP(gather_values, Run *run, Matrix *positions, Matrix *source, void *values,
             uint8_t *found);

/* Of compressed matrices. The rows that hold entries are listed as the columns of two compressed
 * vectors. The product has a row for each pair of those, and `row_numbers` says which it is. */
typedef struct {
    Matrix *a;
    Matrix *b;
    Matrix *a_rows;
    Matrix *b_rows;
} KroneckerFactors;

DECLARE_STEP(kronecker_rows, Run *run, const KroneckerFactors *factors, bool wide, void *offsets,
             uint32_t *row_numbers);

/* Each entry's column, and its factors' values. Either array of values may be NULL. */
DECLARE_STEP(kronecker_entries, Run *run, const KroneckerFactors *factors, uint32_t *indices,
             void *a_values, void *b_values);

/* Some rows of a sparse matrix, with their slots, and where they go. */
typedef struct {
    Matrix *source;
    Span rows;
    Span slots;
    uint64_t to_row;
    uint64_t to_slot;
} RowCopy;

DECLARE_STEP(copy_rows, Run *run, const RowCopy *copy, const Draft *draft);
