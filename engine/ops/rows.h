/* Working on a matrix a batch of rows at a time. As in ops.h, a NULL operand gives a NULL result.
 */
#pragma once

#include "engine/ops/ops.h"

/* A sparse matrix whose row i has a 1 in column indices[i], which are on the host. Times another
 * matrix, it gives those rows. */
Matrix *matrix_selecting(Run *run, const uint32_t *indices, uint32_t count, uint32_t cols);

/* These rows of a sparse matrix, numbered from 0. */
Matrix *matrix_row_range(Run *run, Matrix *sparse, Span rows);

/* Batches, to be put one below the other. It starts zeroed. */
typedef struct {
    Matrix **batches;
    uint32_t count;
    uint32_t rows;
    uint64_t entries;
} RowStack;

bool row_stack_push(Run *run, RowStack *stack, Matrix *batch);

/* The batches all have this type and width. They are held beside the result. */
Matrix *row_stack_join(Run *run, const RowStack *stack, Type type, uint32_t cols);

void row_stack_free(RowStack *stack);

#define SCOPED_ROW_STACK CLEANUP(row_stack_free) RowStack
