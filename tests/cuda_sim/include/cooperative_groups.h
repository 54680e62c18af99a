#pragma once

#include <cuda_runtime.h>

namespace cooperative_groups {

struct grid_group {
    void sync() const {
        sim::meet_grid();
    }
    unsigned long long thread_rank() const {
        return (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    }
    unsigned long long size() const {
        return (unsigned long long)gridDim.x * blockDim.x;
    }
};

inline grid_group this_grid() {
    return {};
}

} // namespace cooperative_groups
