/* The products of matrices that are streamed, by the kernels that serve resident ones. For
 * divide.c.
 */
#pragma once

#include "engine/ops/ops.h"
#include "engine/ops/panels.h"

/* A passes the vector, or the dense B, which the device holds with the result. The multiply does
 * not read i. */
Matrix *streamed_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options);
Matrix *streamed_spmm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options);

/* Under a plain mask, by a built-in monoid and a multiply that reads neither i nor j. With no
 * `reduce` the result is on the host, and is split as the mask is. */
Matrix *streamed_masked_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options);

/* As matrix_count_triangles, of a sparse pattern. */
bool streamed_triangles(Run *run, Matrix *pattern, uint64_t *total, Matrix **by_vertex);
