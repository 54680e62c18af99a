#pragma once

#include <cuda_runtime.h>

namespace cub {

template <class T> struct DoubleBuffer {
    T *d_buffers[2] = {nullptr, nullptr};
    int selector = 0;

    DoubleBuffer() = default;
    DoubleBuffer(T *current, T *alternate) : d_buffers{current, alternate} {
    }
    T *Current() {
        return d_buffers[selector];
    }
    T *Alternate() {
        return d_buffers[selector ^ 1];
    }
};

} // namespace cub

namespace sim {

/* CUB's two calls: with no scratch it only gives the size, and the second does the work. */
template <class Work>
cudaError_t with_scratch(void *scratch, size_t &scratch_bytes, size_t count, Work work) {
    size_t needed = 256 + count / 16;
    if (scratch == nullptr) {
        scratch_bytes = needed;
        return cudaSuccess;
    }
    if (health() != cudaSuccess) {
        return health();
    }
    if (scratch_bytes < needed) {
        die("CUB was given %zu bytes of scratch and asked for %zu", scratch_bytes, needed);
    }
    require_device_memory(scratch, scratch_bytes, "CUB's scratch");
    memset(scratch, GARBAGE_BYTE, scratch_bytes);
    work();
    return cudaSuccess;
}

} // namespace sim
