/* The operations of engine/ops that ranks divide among them. In a rank each is collective: all pass
 * the same operands, and all get the whole result. In any other run each is the plain operation. */
#pragma once

#include "engine/comm/rank.h"
#include "engine/ops/ops.h"

/* `a` was made by staging_run; the vectors are the run's own. */
Matrix *sharded_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options);

/* Divides only a product whose mask is not complemented. */
Matrix *sharded_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options);

bool sharded_count_triangles(Run *run, Matrix *symmetric, uint64_t *total, Matrix **by_vertex);

/* For a rank alone: matrix_mxm as an SpMM, with A split between its rows. `a` was made by
 * staging_run. */
Matrix *sharded_spmm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options);
