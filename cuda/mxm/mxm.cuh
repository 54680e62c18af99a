// The matrix products. engine/backend/registry.h says what each one does.
#pragma once

#include "cuda/common/array.cuh"

bool cuda_mxm_dot_supports(const KernelQuery *query, const char **why);
Matrix *cuda_mxm_dot(Run *run, const Product *product);

bool cuda_sddmm_supports(const KernelQuery *query, const char **why);
Matrix *cuda_sddmm(Run *run, const Product *product);

Matrix *cuda_spmm(Run *run, const Product *product);
Matrix *cuda_mxm_rows(Run *run, const Product *product);

bool cuda_count_triangles(Run *run, Matrix *pattern, Portion *portion, uint64_t *total,
                          Matrix **by_vertex);

uint64_t cuda_mxm_rows_scratch_bytes(const KernelQuery *query);
