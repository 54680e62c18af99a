// Managed memory, for --memory unified. Nothing else in the back end allocates any.
#include <unistd.h>

#include "cuda/device/card.cuh"
#include "cuda/device/launch_lock.cuh"

// CUDA 13 names a processor by a location, and CUDA 12 by a number.
#if CUDART_VERSION >= 13000
static cudaMemLocation location_of(int processor) {
    cudaMemLocation location = {};
    bool is_host = processor == cudaCpuDeviceId;
    location.type = is_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
    location.id = is_host ? 0 : processor;
    return location;
}

static cudaError_t queue_prefetch(const void *memory, size_t bytes, int processor,
                                  cudaStream_t stream) {
    return cudaMemPrefetchAsync(memory, bytes, location_of(processor), 0, stream);
}
#else
static int location_of(int processor) {
    return processor;
}

static cudaError_t queue_prefetch(const void *memory, size_t bytes, int processor,
                                  cudaStream_t stream) {
    return cudaMemPrefetchAsync(memory, bytes, processor, stream);
}
#endif

// The read-mostly advice ignores the location.
static bool advise(Device *device, const void *memory, size_t bytes, cudaMemoryAdvise advice,
                   Error *error) {
    return cuda_check(device, cudaMemAdvise(memory, bytes, advice, location_of(cudaCpuDeviceId)),
                      "advising on managed memory", error);
}

static bool prefetch_to(int processor, Device *device, cudaStream_t stream, const void *memory,
                        size_t bytes, Error *error) {
    const char *action = "prefetching managed memory";
    return cuda_check(device, queue_prefetch(memory, bytes, processor, stream), action, error) &&
           cuda_check(device, cudaStreamSynchronize(stream), action, error);
}

static bool prefetch_to_host(Device *device, const void *memory, size_t bytes, Error *error) {
    return prefetch_to(cudaCpuDeviceId, device, stream_for(device, nullptr, STREAM_COMPUTE), memory,
                       bytes, error);
}

static bool check_device(Device *device, Error *error) {
    int is_concurrent = 0;
    if (!cuda_check(device,
                    cudaDeviceGetAttribute(&is_concurrent, cudaDevAttrConcurrentManagedAccess,
                                           device->ordinal),
                    "reading its properties", error)) {
        return false;
    }
    return is_concurrent ||
           fail(error, STATUS_NO_DEVICE,
                "--memory unified needs concurrent managed access, which GPU %d (%s) lacks on "
                "this platform; use --memory device",
                device->ordinal, device->name);
}

static void release(Device *device, void *memory) {
    Error unheard = {};
    if (use_device(device, &unheard)) {
        cuda_check(device, between_collectives([&] { return cudaFree(memory); }),
                   "freeing managed memory", &unheard);
    }
}

static void *create(Device *device, const void *source, uint64_t bytes, Error *error) {
    // Advice and prefetches act on whole pages, so no two components may share one.
    uint64_t page_bytes = sysconf(_SC_PAGESIZE);
    void *memory = nullptr;
    auto allocate = [&] {
        return cudaMallocManaged(&memory, divide_up(bytes, page_bytes) * page_bytes,
                                 cudaMemAttachGlobal);
    };
    if (!use_device(device, error) ||
        !cuda_check(device, between_collectives(allocate), "allocating managed memory", error)) {
        return nullptr;
    }
    // The prefetch makes all the pages at once, where the copy would fault on each.
    if (advise(device, memory, bytes, cudaMemAdviseSetPreferredLocation, error) &&
        prefetch_to_host(device, memory, bytes, error)) {
        copy_in_parallel(device, static_cast<char *>(memory), static_cast<const char *>(source),
                         bytes);
        if (advise(device, memory, bytes, cudaMemAdviseSetReadMostly, error)) {
            return memory;
        }
    }
    release(device, memory);
    return nullptr;
}

// The budget counts freed scratch as free, but the pool still holds it, and the driver would push
// other graphs' pages out sooner than take it back.
static bool prefetch(Stream *stream, const void *memory, uint64_t bytes, Error *error) {
    Device *device = stream->device;
    return use_device(device, error) && trim_pool(device, error) &&
           prefetch_to(device->ordinal, device, stream_for(device, stream, STREAM_COMPUTE), memory,
                       bytes, error);
}

// Unsetting read-mostly keeps one copy of each page: the preferred location's, if it has one.
static bool evict(Device *device, const void *memory, uint64_t bytes, Error *error) {
    return use_device(device, error) && prefetch_to_host(device, memory, bytes, error) &&
           advise(device, memory, bytes, cudaMemAdviseUnsetReadMostly, error) &&
           advise(device, memory, bytes, cudaMemAdviseSetReadMostly, error);
}

const UnifiedMemory CUDA_UNIFIED_MEMORY = {check_device, create, prefetch, evict, release};
