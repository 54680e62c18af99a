/* A rank's part of a matrix. Shards are cached on the rank's device, and nothing is collective. */
#pragma once

#include "engine/comm/steps.h"

/* An even share of the entries, uploaded from the host, so that the device never holds the rest.
 * The matrix was made by staging_run. The shard's rows are its head and then those that it owns; it
 * is sparse, or dense if the matrix is. */
Matrix *row_shard(Run *run, Matrix *matrix, Shard *shard);

/* The same, but cut between rows, so that it has no head. */
Matrix *whole_row_shard(Run *run, Matrix *matrix, Shard *shard);

/* A vector mask over the rows of `whole`, as a dense pattern over those of its row shard. */
Matrix *mask_for_row_shard(Run *run, Matrix *mask, Matrix *whole, const Shard *shard);

/* A share of a compressed mask's entries that has an even share of the product's estimated work.
 * It keeps the mask's shape and format. `b` is the right operand transposed. */
Matrix *mask_shard(Run *run, Matrix *mask, Matrix *a, Matrix *b, Shard *shard);
