/* What the functions of ops.h do when they meet a distributed matrix. Each is collective: every
 * process calls it with the same operands. What is made entry by entry is distributed too. Vectors,
 * sums and products come out whole in every process. */
#pragma once

#include "engine/ops/distributed.h"
#include "engine/ops/ops.h"

/* distributed_structure.c. Only distributed_recut is cached. */
Matrix *distributed_filter(Run *run, Matrix *matrix, const Filter *filter);
Matrix *distributed_as_sparse(Run *run, Matrix *matrix);
Matrix *distributed_cast(Run *run, Matrix *matrix, Type type);
Matrix *distributed_transpose(Run *run, Matrix *matrix);
Matrix *distributed_relabel(Run *run, Matrix *matrix, const Relabel *relabel);
Matrix *distributed_row_lengths(Run *run, Matrix *matrix);
bool distributed_sum(Run *run, Matrix *matrix, Semiring semiring, Scalar *sum);

/* Of two distributed matrices. */
Matrix *distributed_pair_up(Run *run, Matrix *a, Matrix *b, Pairing pairing, Type type);
bool distributed_count_changes(Run *run, Matrix *before, Matrix *after, uint64_t *changes);

/* The same entries, cut where `like` is. Any matrix that is not distributed stays as it is. */
Matrix *distributed_recut(Run *run, Matrix *matrix, const Matrix *like);

/* The sum of all the processes' matrices, as matrix_sum_to_matrix gives it. */
Matrix *sum_of_pieces(Run *run, Matrix *piece, Semiring semiring);

/* distributed_products.c. In an mxm, any of the operands and the mask may be distributed, but a
 * complemented mask only if `a` is. */
Matrix *distributed_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options);
Matrix *distributed_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options);
bool distributed_triangles(Run *run, Matrix *sparse, uint64_t *total, Matrix **by_vertex);

/* Gives every process the root's matrix. The others pass one of the same shape and type. */
Matrix *matrix_from_rank(Run *run, Matrix *own, int root);
