/* A rank's part of a matrix. Shards are cached on the rank's device, and nothing is collective. */
#pragma once

#include "engine/comm/steps.h"

/* An even share of a split matrix's entries, uploaded from the host, so that the device never holds
 * the rest. The shard's rows are its head, unless it keeps rows whole, and then those that it owns.
 * It is sparse, or dense if the matrix is. */
Matrix *row_shard(Run *run, Matrix *matrix, bool keeps_rows_whole, Shard *shard);

/* A share of a compressed mask's entries that has an even share of the product's estimated work.
 * It keeps the mask's shape and format. `b` is the right operand transposed. */
Matrix *mask_shard(Run *run, Matrix *mask, Matrix *a, Matrix *b, Shard *shard);
