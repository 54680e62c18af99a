/* The loops that line up two matrices' slots. They take any format and shape. */
#pragma once

#include "engine/ops/ops.h"
#include "engine/parallel/step.h"

/* A value for each of the pattern's slots: see matrix_values_at. */
DECLARE_STEP(look_up_values, Run *run, Matrix *pattern, Matrix *source, Lookup lookup, Scalar fill,
             void *values);

/* Of two dense matrices. `entries` is on the host. */
DECLARE_STEP(join_bitmaps, Run *run, Matrix *a, Matrix *b, bool is_union, uint8_t *bitmap,
             uint64_t *entries);

/* The values of `joined`, but those of `a` or `b` where the other has no entry. One type. */
DECLARE_STEP(pass_through, Run *run, Matrix *joined, Matrix *a, Matrix *b, void *values);

/* Counts 1 for each entry that both have, and 1 more if its value is the same. On the host. */
DECLARE_STEP(count_agreement, Run *run, Matrix *a, Matrix *b, uint64_t *agreement);

/* Operands of one type with the same slots. A comparison writes bools. */
DECLARE_STEP(multiply_values, Run *run, Matrix *a, Matrix *b, Multiply multiply, void *values);
DECLARE_STEP(apply_to_values, Run *run, Matrix *matrix, Unary unary, void *values);

/* The inner product of two full fp32 or fp64 matrices of one shape, with the same bits on every
 * run. `sum` is on the host. Each back end has its own. */
DECLARE_STEP(inner_product, Run *run, Matrix *a, Matrix *b, double *sum);
