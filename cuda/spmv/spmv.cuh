// y = A x on the GPU.
#pragma once

#include "cuda/common/slots.cuh"

Matrix *cuda_spmv(Run *run, const Spmv *spmv);
bool cuda_plan_spmv(Run *run, Matrix *matrix);

// The kernels below write the value of each row that has entries, into an array of A's type.

// Needs no plan, takes no notice of skew, and gives the same bits on every run. A is sparse. Its
// indices are not read if x is full and iso. An absent entry of x adds nothing.
bool spmv_by_scan(Run *run, Semiring semiring, const View &a, const View &x, void *y);

// The layout that spmv_by_tiles reads, cached with the matrix. Null if the run has failed.
const Derived *tile_plan(Run *run, Matrix *a);
bool tile_plan_exists(Run *run, Matrix *a);

// False for a matrix so thin that the layout would be mostly padding.
bool tile_plan_is_usable(const Derived *plan);

// x is full. Also writes the rows that have no entries.
bool spmv_by_tiles(Run *run, Semiring semiring, const Derived *plan, const Matrix *a, const View &x,
                   void *y);
