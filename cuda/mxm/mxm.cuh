// The matrix products. engine/runtime/backend.h says what each one does.
#pragma once

#include "cuda/common/array.cuh"

Matrix *cuda_mxm_dot(Run *run, const Product *product);
Matrix *cuda_mxm_rows(Run *run, const Product *product);
bool cuda_count_triangles(Run *run, Matrix *pattern, Portion *portion, uint64_t *total,
                          Matrix **by_vertex);

// A vector of partial sums as the 1 x 1 result of REDUCE_SCALAR.
inline Matrix *sum_as_matrix(Run *run, Matrix *partial_sums, Monoid monoid) {
    Scalar sum;
    if (!ok(run) || !matrix_reduce(run, partial_sums, monoid, &sum)) {
        return nullptr;
    }
    return partial_sums->entries > 0 ? matrix_constant(run, 1, 1, sum)
                                     : matrix_empty(run, sum.type, 1, 1);
}
