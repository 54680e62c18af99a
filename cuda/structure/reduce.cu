// The sum of a whole matrix.
#include "cuda/common/semiring.cuh"
#include "cuda/structure/structure.cuh"

template <class R, class T = typename R::Value>
static __global__ void reduce_kernel(R ring, Values<T> values, const uint8_t *bitmap,
                                     uint64_t count, T *block_sums) {
    Total<R> total(ring);
    for (uint64_t i = thread_number(); i < count; i += thread_count()) {
        if (!bitmap || bitmap[i]) {
            total.add(values[i]);
        }
    }
    T sum = block_reduce(total.sum, ring);
    if (threadIdx.x == 0) {
        block_sums[blockIdx.x] = sum;
    }
}

// Two passes in a fixed order, so the same bits on every run.
template <class R> static Scalar reduce_view(Run *run, R ring, const View &view) {
    using T = typename R::Value;
    constexpr uint64_t SLOTS_PER_THREAD = 8;
    Grid grid = grid_for(run, max_u64(view.slots / SLOTS_PER_THREAD, 1));
    Array<T> sums(run, grid.blocks + 1);
    Values<T> values(view);
    if (!launch(run, grid, reduce_kernel<R>, ring, values, view.bitmap, view.slots, sums.data())) {
        return scalar_zero(view.type);
    }
    values.stored = sums.data();
    T *total = sums.data() + grid.blocks;
    launch(run, Grid{1}, reduce_kernel<R>, ring, values, nullptr, grid.blocks, total);
    return to_scalar(read_back(run, total));
}

bool cuda_reduce(Run *run, Matrix *matrix, Semiring semiring, Scalar *sum) {
    View view = view_of(run, matrix,
                        matrix->format == FORMAT_BITMAP ? READ_ROWS | READ_VALUES : READ_VALUES);
    *sum = with_ring_of_type(matrix->type, semiring,
                             [&](auto ring) { return reduce_view(run, ring, view); });
    return ok(run);
}
