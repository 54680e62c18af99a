/* Device memory: heap blocks of the exact size, so that ASan sees an access past either end. */
#include <stdlib.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "tests/cuda_sim/device.h"
#include "tests/cuda_sim/managed.h"

struct CUmemPoolHandle_st {
    int device;
    size_t limit;
    size_t used;
    size_t reserved; /* What it has of the card: freed memory stays until it is trimmed. */
};

namespace {

constexpr size_t ALIGNMENT = 256;

struct Allocation {
    size_t bytes;
    cudaMemPool_t pool;
};

std::mutex lock;
std::map<uintptr_t, Allocation> allocations;
std::map<int, size_t> used_by_device;

void *allocate_garbage(size_t bytes) {
    void *memory = nullptr;
    if (posix_memalign(&memory, ALIGNMENT, bytes) != 0) {
        return nullptr;
    }
    return memset(memory, sim::GARBAGE_BYTE, bytes);
}

/* The bytes from an address to the end of its device allocation; 0 if it is in none. */
size_t room_after(const void *memory) {
    std::lock_guard guard(lock);
    auto found = allocations.upper_bound((uintptr_t)memory);
    if (found == allocations.begin()) {
        return 0;
    }
    --found;
    uintptr_t end = found->first + found->second.bytes;
    return (uintptr_t)memory < end ? end - (uintptr_t)memory : 0;
}

void reserve(cudaMemPool_t pool, size_t bytes) {
    sim::occupy(pool->device, (ptrdiff_t)bytes - (ptrdiff_t)pool->reserved);
    pool->reserved = bytes;
}

void check_copy_side(const void *memory, size_t bytes, cudaMemcpyKind kind, bool said_device,
                     const char *what) {
    bool on_device = room_after(memory) > 0;
    if (said_device || (kind == cudaMemcpyDefault && on_device)) {
        sim::require_device_memory(memory, bytes, what);
    } else if (on_device) {
        sim::die("%s is device memory, but the copy's kind says the host", what);
    }
}

} // namespace

void sim::require_device_memory(const void *memory, size_t bytes, const char *what) {
    size_t room = room_after(memory);
    if (room < bytes && !check_managed_read(memory, bytes, what)) {
        die("%s needs %zu bytes at %p, where %zu bytes of device memory are allocated", what, bytes,
            memory, room);
    }
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    std::lock_guard guard(lock);
    *total_bytes = sim::card().totalGlobalMem;
    *free_bytes = *total_bytes - used_by_device[sim::current_device()];
    return sim::health();
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties) {
    if (properties->allocType != cudaMemAllocationTypePinned ||
        properties->location.type != cudaMemLocationTypeDevice) {
        return sim::record(cudaErrorInvalidValue);
    }
    size_t limit = properties->maxSize == 0 ? SIZE_MAX : properties->maxSize;
    *pool = new CUmemPoolHandle_st{properties->location.id, limit, 0, 0};
    return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
    if (pool->used > 0 && sim::health() == cudaSuccess) {
        sim::die("a pool was destroyed with %zu bytes still allocated", pool->used);
    }
    reserve(pool, 0);
    delete pool;
    return sim::health();
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *) {
    return sim::health();
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept_bytes) {
    std::lock_guard guard(lock);
    reserve(pool, std::max(pool->used, std::min(pool->reserved, kept_bytes)));
    return sim::health();
}

cudaError_t cudaMallocFromPoolAsync(void **memory, size_t bytes, cudaMemPool_t pool, cudaStream_t) {
    *memory = nullptr;
    if (bytes == 0 || sim::health() != cudaSuccess) {
        return sim::health();
    }
    std::lock_guard guard(lock);
    size_t &used = used_by_device[pool->device];
    if (bytes <= sim::card().totalGlobalMem - used && bytes <= pool->limit - pool->used) {
        *memory = allocate_garbage(bytes);
    }
    if (*memory == nullptr) {
        return sim::record(cudaErrorMemoryAllocation);
    }
    allocations[(uintptr_t)*memory] = {bytes, pool};
    used += bytes;
    pool->used += bytes;
    reserve(pool, std::max(pool->reserved, pool->used));
    return cudaSuccess;
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t) {
    if (memory != nullptr && room_after(memory) == 0) {
        sim::die("cudaFreeAsync of %p, which is not from a pool", memory);
    }
    return cudaFree(memory);
}

cudaError_t cudaFree(void *memory) {
    if (memory == nullptr || sim::free_managed(memory)) {
        return sim::health();
    }
    std::lock_guard guard(lock);
    auto found = allocations.find((uintptr_t)memory);
    if (found == allocations.end()) {
        sim::die("freeing %p, which is not a device allocation", memory);
    }
    auto [bytes, pool] = found->second;
    used_by_device[pool->device] -= bytes;
    pool->used -= bytes;
    allocations.erase(found);
    /* So that a use after the free gives wrong answers even without ASan. */
    explicit_bzero(memory, bytes);
    free(memory);
    return sim::health();
}

cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned) {
    sim::wait_for_whole_card("cudaHostAlloc");
    *memory = malloc(bytes);
    return sim::record(*memory == nullptr ? cudaErrorMemoryAllocation : cudaSuccess);
}

cudaError_t cudaFreeHost(void *memory) {
    sim::wait_for_whole_card("cudaFreeHost");
    free(memory);
    return sim::health();
}

cudaError_t cudaMemcpy(void *destination, const void *source, size_t bytes, cudaMemcpyKind kind) {
    if (bytes == 0 || sim::health() != cudaSuccess) {
        return sim::health();
    }
    bool between_devices = kind == cudaMemcpyDeviceToDevice;
    check_copy_side(destination, bytes, kind, between_devices || kind == cudaMemcpyHostToDevice,
                    "a copy's destination");
    check_copy_side(source, bytes, kind, between_devices || kind == cudaMemcpyDeviceToHost,
                    "a copy's source");
    memcpy(destination, source, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *destination, const void *source, size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t) {
    return cudaMemcpy(destination, source, bytes, kind);
}

cudaError_t cudaMemsetAsync(void *memory, int byte, size_t bytes, cudaStream_t) {
    if (bytes == 0 || sim::health() != cudaSuccess) {
        return sim::health();
    }
    sim::require_device_memory(memory, bytes, "cudaMemsetAsync");
    memset(memory, byte, bytes);
    return cudaSuccess;
}
