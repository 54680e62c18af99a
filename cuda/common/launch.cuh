// Launching kernels on a run's stream.
//
// Everything in cuda/common does nothing once the run has failed. So a function can queue its steps
// one after another and check once, before the host relies on a result.
#pragma once

#include <utility>

#include "cuda/common/engine.cuh"
#include "cuda/device/card.cuh"
#include "cuda/kernels/threads.cuh"
#include "engine/parallel/array.h"

inline const Card &card_of(const Run *run) {
    return card_of(run->device);
}

inline cudaStream_t stream_of(const Run *run) {
    return stream_for(run->device, run->stream, STREAM_COMPUTE);
}

inline bool cuda_check(Run *run, cudaError_t status, const char *action) {
    return cuda_check(run->device, status, action, &run->error);
}

// Whether the run may queue more work; selects its device.
inline bool ready(Run *run) {
    return ok(run) && use_device(run->device, &run->error);
}

struct Grid {
    uint64_t blocks; // None is allowed, and launches nothing.
    int threads = BLOCK_THREADS;
    size_t shared_bytes = 0;
    bool cooperative = false;
};

// The limit is a property of the kernel that all streams share, so it is always set to the most.
template <class Kernel> bool allow_shared_memory(Run *run, Kernel kernel, size_t bytes) {
    constexpr size_t DEFAULT_LIMIT = 32 << 10;
    return bytes <= DEFAULT_LIMIT ||
           cuda_check(run,
                      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           static_cast<int>(dynamic_shared_limit(card_of(run)))),
                      "raising a kernel's shared memory");
}

template <class... Parameters, class... Arguments>
bool launch(Run *run, Grid grid, void (*kernel)(Parameters...), Arguments &&...arguments) {
    if (!ready(run) || grid.blocks == 0 || !allow_shared_memory(run, kernel, grid.shared_bytes)) {
        return ok(run);
    }
    cudaLaunchAttribute cooperative = {};
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = 1;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
    config.blockDim = dim3(grid.threads);
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = stream_of(run);
    config.attrs = &cooperative;
    config.numAttrs = grid.cooperative ? 1 : 0;
    return cuda_check(run,
                      cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...),
                      "launching a kernel");
}

// As many blocks as the card runs at once: the grid of a persistent or cooperative kernel.
template <class Kernel>
Grid resident_grid(Run *run, Kernel kernel, int threads = BLOCK_THREADS, size_t shared_bytes = 0) {
    int each = 0;
    if (ready(run) && allow_shared_memory(run, kernel, shared_bytes)) {
        cuda_check(
            run,
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, shared_bytes),
            "sizing a grid");
    }
    return {max_u64(each, 1) * card_of(run).multiprocessors, threads, shared_bytes};
}

// A grid for a loop that strides over `threads_wanted` items.
inline Grid grid_for(const Run *run, uint64_t threads_wanted) {
    constexpr uint64_t BLOCKS_PER_MULTIPROCESSOR = 64;
    return {min_u64(divide_up(threads_wanted, BLOCK_THREADS),
                    BLOCKS_PER_MULTIPROCESSOR * card_of(run).multiprocessors)};
}

template <class Body> __global__ void for_each_kernel(uint64_t count, Body body) {
    for (uint64_t i = thread_number(); i < count; i += thread_count()) {
        body(i);
    }
}

// Calls a device lambda with each number below `count`.
template <class Body> bool for_each(Run *run, uint64_t count, Body body) {
    return launch(run, grid_for(run, count), for_each_kernel<Body>, count, body);
}

inline bool cuda_fill(Run *run, void *memory, int byte, uint64_t bytes) {
    return ready(run) &&
           (bytes == 0 || cuda_check(run, cudaMemsetAsync(memory, byte, bytes, stream_of(run)),
                                     "filling memory"));
}

inline bool copy_on_device(Run *run, void *destination, const void *source, uint64_t bytes) {
    return ready(run) &&
           (bytes == 0 || cuda_check(run,
                                     cudaMemcpyAsync(destination, source, bytes,
                                                     cudaMemcpyDeviceToDevice, stream_of(run)),
                                     "copying memory"));
}

// Queues long work in slices of some 20 ms, between which the job can be cancelled and other
// streams get their turn. `steps` is about how many indices the work reads in all.
template <class Queue> bool in_slices(Run *run, uint64_t steps, Queue queue) {
    const uint64_t steps_per_slice = static_cast<uint64_t>(card_of(run).multiprocessors) << 26;
    uint32_t count = static_cast<uint32_t>(min_u64(steps / steps_per_slice + 1, 1 << 16));
    for (uint32_t number = 0; number < count && ok(run); number++) {
        if (number > 0 && run_wait(run) && run_continues(run)) {
            run_progress(run, static_cast<double>(number) / count);
        }
        queue(Slice{number, count});
    }
    return ok(run);
}
