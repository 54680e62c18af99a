// y = A x on the GPU.
#pragma once

#include <type_traits>

#include "cuda/common/semiring.cuh"
#include "cuda/common/slots.cuh"

// The registry's entries: for a bitmap or full matrix, for a sparse one under a selective mask, for
// one that is used again, and for any other.
Matrix *cuda_spmv_dense(Run *run, const Spmv *spmv);
Matrix *cuda_spmv_masked(Run *run, const Spmv *spmv);
Matrix *cuda_spmv_planned(Run *run, const Spmv *spmv);
Matrix *cuda_spmv_scan(Run *run, const Spmv *spmv);
bool cuda_spmv_is_selective(const KernelQuery *query, const char **why);
bool cuda_spmv_can_plan(const KernelQuery *query, const char **why);

bool cuda_plan_spmv(Run *run, Matrix *matrix);
uint64_t cuda_planned_panel_entries(const Device *device, uint64_t entries);

// Gives y its values and its bitmap, with the same bits on every run.
bool spmv_by_allowed_rows(Run *run, const Spmv *spmv, Matrix *y);

// The kernels below write the value of each row that has entries, into an array of the ring's
// output.

// Needs no plan, takes no notice of skew, and gives the same bits on every run. A is sparse. Its
// indices are not read if x is full and iso. An absent entry of x adds nothing.
bool spmv_by_scan(Run *run, Signature signature, const View &a, const View &x, void *y);

// A tile's cell is added to atomically, and neither layout knows an entry's row. The second gives a
// launcher some ring that exists anyway in place of one that it is never asked for.
bool plans_take(Signature signature);
template <class R>
using Planned =
    std::conditional_t<R::HAS_ATOMIC && !R::NEEDS_POSITIONS, R, BuiltInRing<TYPE_BOOL, TYPE_BOOL>>;

// The two layouts, each cached. Null if the run has failed or the matrix does not suit it: windows
// need locality, and tiles would be mostly padding in a very thin matrix.
const Derived *window_plan(Run *run, Matrix *a);
const Derived *tile_plan(Run *run, Matrix *a, Type sums);
bool window_plan_exists(Run *run, Matrix *a);
bool tile_plan_exists(Run *run, Matrix *a, Type sums);

// x is full. These also write the rows that have no entries.
bool spmv_by_windows(Run *run, Signature signature, const Derived *plan, Matrix *a, const View &x,
                     void *y);
bool spmv_by_tiles(Run *run, Signature signature, const Derived *plan, const Matrix *a,
                   const View &x, void *y);
