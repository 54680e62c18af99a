/* A mask's shards, and putting shards' results together. The joins are collective, and give every
 * rank the whole. A NULL piece gives NULL. */
#pragma once

#include "engine/ops/divide_steps.h"

/* A share of a compressed mask's entries that has an even share of the product's estimated work.
 * It keeps the mask's shape and format. `b` is the right operand transposed. */
Matrix *mask_shard(Run *run, Matrix *mask, Matrix *a, Matrix *b, Shard *shard);

/* How a vector's columns stand to the rows of the matrix that was split. */
typedef enum { BY_SHARD_ROW, BY_MATRIX_ROW } PieceColumns;

/* A vector with a column for each row of `whole`, whose shard gave the piece. A row that several
 * ranks share is summed with the monoid. */
Matrix *join_rows(Run *run, Matrix *piece, PieceColumns columns, const Shard *shard, Matrix *whole,
                  Monoid monoid);

/* The product of `whole` and a dense matrix, from those of its shards, which have no heads. */
Matrix *join_dense_rows(Run *run, Matrix *piece, const Shard *shard, Matrix *whole);

/* The product under the whole mask, from those under its shards. */
Matrix *join_entries(Run *run, Matrix *piece, const Shard *shard, Matrix *mask);

/* Of 1 x 1 matrices. */
Matrix *join_scalars(Run *run, Matrix *piece, Monoid monoid);

/* The sum of full vectors. */
Matrix *join_by_adding(Run *run, Matrix *piece);
