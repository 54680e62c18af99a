/* Moving a vector's entries by other vectors, and making matrices of them. A vector of *positions*
 * is int32. As in ops.h, a NULL operand gives a NULL result. */
#pragma once

#include "engine/ops/ops.h"

/* The full vector first, first + 1, ..., of int32 or int64. */
Matrix *vector_counting(Run *run, Type type, int64_t first, uint32_t length);

/* Where each integer stands in the ascending int64 vector `sorted`, or if that is NULL among the
 * `count` numbers from `first`. One that is not there gives -1. */
Matrix *vector_positions_among(Run *run, Matrix *numbers, Matrix *sorted, int64_t first,
                               uint32_t count);

/* w[i] = i, where the vector has an entry. It is compressed. */
Matrix *vector_own_positions(Run *run, Matrix *vector);

/* w[i] = source[positions[i]], where both have an entry. Every position lies within `source`. */
Matrix *vector_gather(Run *run, Matrix *source, Matrix *positions);

/* A matrix whose row positions[i] has source[i], wherever both have an entry. Its columns keep the
 * order of i, so summing its rows scatters the values, with the same bits on every run. */
Matrix *vector_spread(Run *run, Matrix *source, Matrix *positions, uint32_t rows);

/* Cached. */
Matrix *vector_as_diagonal(Run *run, Matrix *vector);

/* Replaces each factor by a matrix with the pattern of their Kronecker product and its own values,
 * so that the product is element-wise. The caller has checked the product's shape. */
bool matrix_spread_factors(Run *run, Matrix **a, Matrix **b);
