// The sum of a whole matrix: two passes in a fixed order, so the same bits on every run.
#include "cuda/kernels/reduce.cuh"

#include "cuda/common/semiring.cuh"
#include "cuda/structure/structure.cuh"

bool cuda_reduce(Run *run, Matrix *matrix, Semiring semiring, Scalar *sum) {
    constexpr uint64_t SLOTS_PER_THREAD = 8;
    Type type = matrix->type;
    *sum = scalar_zero(type);
    auto kernel = sums_kernel(run, TEMPLATE_REDUCE, sums_signature(semiring, type),
                              INSTANCE(reduce_kernel<R>));
    View view = view_of(run, matrix,
                        matrix->format == FORMAT_BITMAP ? READ_ROWS | READ_VALUES : READ_VALUES);
    Grid grid = grid_for(run, max_u64(view.slots / SLOTS_PER_THREAD, 1));
    Array<char> sums(run, (grid.blocks + 1) * type_size(type));
    if (!kernel.launch(run, grid, values_in(view), view.bitmap, view.slots, sums.data())) {
        return false;
    }
    char *total = sums.data() + grid.blocks * type_size(type);
    return kernel.launch(run, Grid{1}, AnyValues{sums.data(), *sum}, nullptr, grid.blocks, total) &&
           copy_to_host(run, &sum->as, total, type_size(type));
}
