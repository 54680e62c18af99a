// How a kernel's threads find their work.
#pragma once

#include "engine/parallel/values.h"

constexpr int BLOCK_THREADS = 256;

// A kernel's dynamic shared memory.
extern __shared__ uint4 dynamic_shared_memory[];

__device__ inline uint64_t thread_number() {
    return static_cast<uint64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline uint64_t thread_count() {
    return static_cast<uint64_t>(gridDim.x) * blockDim.x;
}

// Every `count`th item, from the `number`th: neighbours cost much the same, so slices come out
// even.
struct Slice {
    uint32_t number;
    uint32_t count;

    // For items that are better taken in runs.
    Span share_of(uint64_t items) const {
        return {items * number / count, items * (number + 1) / count};
    }
};
