// Counting on the device.
#pragma once

#include "cuda/common/array.cuh"
#include "cuda/kernels/warp.cuh"

// Adds every thread's count to a total in device memory, with one atomic for the block.
__device__ inline void block_add_to(Counter *total, Counter count) {
    count = block_sum(count);
    if (threadIdx.x == 0 && count > 0) {
        atomicAdd(total, count);
    }
}

template <class Term> __global__ void sum_kernel(uint64_t count, Term term, Counter *total) {
    Counter sum = 0;
    for (uint64_t i = thread_number(); i < count; i += thread_count()) {
        sum += term(i);
    }
    block_add_to(total, sum);
}

// Adds up a device lambda's results over the numbers below `count`, and leaves the total there.
template <class Term> Array<Counter> sum_on_device(Run *run, uint64_t count, Term term) {
    auto total = Array<Counter>::zeroed(run, 1);
    Grid grid = grid_for(run, divide_up(count, 8));
    launch(run, grid, sum_kernel<Term>, count, term, total.data());
    return total;
}

// The same, and waits for the total.
template <class Term> uint64_t sum_each(Run *run, uint64_t count, Term term) {
    return read_back(run, sum_on_device(run, count, term).data());
}
