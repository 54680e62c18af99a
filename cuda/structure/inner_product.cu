// The inner product of two full arrays of floats, in one launch. The host adds the blocks' sums in
// order, so the bits are the same on every run.
#include "cuda/common/array.cuh"
#include "cuda/common/warp.cuh"

extern "C" {
#include "engine/ops/slots_steps.h"
}

using BlockSumming = Ring<TYPE_FP64, TYPE_FP64, MONOID_PLUS, MULTIPLY_TIMES>;

constexpr int TERMS_IN_FLIGHT = 8;

template <class T>
static __global__ void inner_product_kernel(Values<T> a, Values<T> b, uint64_t count,
                                            double *block_sums) {
    Total<BlockSumming> total(BlockSumming{});
    uint64_t stride = thread_count();
    for (uint64_t first = thread_number(); first < count; first += TERMS_IN_FLIGHT * stride) {
        T x[TERMS_IN_FLIGHT];
        T y[TERMS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < TERMS_IN_FLIGHT; i++) {
            uint64_t slot = first + i * stride;
            x[i] = slot < count ? a[slot] : 0;
            y[i] = slot < count ? b[slot] : 0;
        }
        double sum = 0;
#pragma unroll
        for (int i = 0; i < TERMS_IN_FLIGHT; i++) {
            sum += x[i] * y[i];
        }
        total.add(sum);
    }
    double sum = block_sum(total.sum);
    if (threadIdx.x == 0) {
        block_sums[blockIdx.x] = sum;
    }
}

template <class T> static double inner_product(Run *run, const View &a, const View &b) {
    Grid grid = resident_grid(run, inner_product_kernel<T>);
    uint64_t wanted = divide_up(a.slots, uint64_t{BLOCK_THREADS} * TERMS_IN_FLIGHT);
    grid.blocks = min_u64(min_u64(grid.blocks, Mailbox::MOST_SUMS), wanted);
    double *sums = streams_of(run->stream).mailbox->sums;
    bool done =
        launch(run, grid, inner_product_kernel<T>, Values<T>(a), Values<T>(b), a.slots, sums) &&
        run_wait(run);
    Total<BlockSumming> total(BlockSumming{});
    for (uint64_t block = 0; done && block < grid.blocks; block++) {
        total.add(sums[block]);
    }
    return total.sum;
}

bool inner_product_on_gpu(Run *run, Matrix *a, Matrix *b, double *sum) {
    View left = view_of(run, a, READ_VALUES);
    View right = view_of(run, b, READ_VALUES);
    *sum = (a->type == TYPE_FP32 ? inner_product<float> : inner_product<double>)(run, left, right);
    return ok(run);
}
