// The sum of some values, in a fixed order: one for each block.
#pragma once

#include "cuda/kernels/ring.cuh"

template <class R>
__global__ void reduce_kernel(RING_PARAMETERS parameters, AnyValues any_values,
                              const uint8_t *bitmap, uint64_t count, void *block_sums) {
    using T = typename R::Value;
    R ring(parameters);
    Values<T> values(any_values);
    Total<R> total(ring);
    for (uint64_t i = thread_number(); i < count; i += thread_count()) {
        if (!bitmap || bitmap[i]) {
            total.add(values[i]);
        }
    }
    T sum = block_reduce(total.sum, ring);
    if (threadIdx.x == 0) {
        static_cast<T *>(block_sums)[blockIdx.x] = sum;
    }
}
