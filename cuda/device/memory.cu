// Device memory, and pinned host memory.
#include "cuda/device/card.cuh"
#include "cuda/device/launch_lock.cuh"

static cudaError_t give_back_unused(cudaMemPool_t pool) {
    return between_collectives([&] { return cudaMemPoolTrimTo(pool, 0); });
}

void *cuda_allocate(Device *device, Stream *stream, StreamRole role, uint64_t bytes, Error *error) {
    if (!use_device(device, error)) {
        return nullptr;
    }
    cudaMemPool_t pool = card_of(device).pool;
    cudaStream_t queue = stream_for(device, stream, role);
    void *memory = nullptr;
    cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool, queue);
    if (status == cudaErrorMemoryAllocation) {
        // Queued frees, and pieces that the pool holds on to, may be all that is in the way.
        cudaGetLastError();
        if (!finish_transfers(stream, error)) {
            return nullptr;
        }
        status = between_collectives(cudaDeviceSynchronize);
        status = status == cudaSuccess ? give_back_unused(pool) : status;
        status =
            status == cudaSuccess ? cudaMallocFromPoolAsync(&memory, bytes, pool, queue) : status;
    }
    return cuda_check(device, status, "allocating memory", error) ? memory : nullptr;
}

void cuda_free(Device *device, Stream *stream, void *memory) {
    // No job waits to hear of this, but a poisoned device must still be noticed.
    Error unheard = {};
    cudaStream_t queue = stream_for(device, stream, STREAM_COMPUTE);
    if (use_device(device, &unheard)) {
        cuda_check(device, cudaFreeAsync(memory, queue), "freeing memory", &unheard);
    }
}

bool trim_pool(Device *device, Error *error) {
    const Card &card = card_of(device);
    const char *action = "trimming its pool";
    return cuda_check(device, cudaStreamSynchronize(card.spare.queues[STREAM_COMPUTE]), action,
                      error) &&
           cuda_check(device, give_back_unused(card.pool), action, error);
}

// What is freed stays in the pool. A failure is left for the allocation that needs the memory.
void cuda_reserve(Device *device, uint64_t bytes) {
    Error unheard = {};
    cudaStream_t queue = stream_for(device, nullptr, STREAM_COMPUTE);
    void *memory = nullptr;
    if (use_device(device, &unheard) &&
        cuda_check(device, cudaMallocFromPoolAsync(&memory, bytes, card_of(device).pool, queue),
                   "reserving memory", &unheard)) {
        cuda_free(device, nullptr, memory);
        cuda_wait(device, nullptr, STREAM_COMPUTE, &unheard);
    }
}

void *cuda_allocate_pinned(Device *device, uint64_t bytes, Error *error) {
    void *memory = nullptr;
    auto pin = [&] {
        return cudaHostAlloc(&memory, bytes, cudaHostAllocPortable);
    };
    bool allocated = use_device(device, error) &&
                     cuda_check(device, between_collectives(pin), "pinning host memory", error);
    return allocated ? memory : nullptr;
}

void cuda_free_pinned(Device *device, void *memory) {
    Error unheard = {};
    if (use_device(device, &unheard)) {
        cuda_check(device, between_collectives([&] { return cudaFreeHost(memory); }),
                   "unpinning host memory", &unheard);
    }
}
