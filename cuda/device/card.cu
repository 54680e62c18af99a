// Opening and closing devices and lanes.
#include "cuda/device/card.cuh"

#include <stdio.h>
#include <stdlib.h>
#include <utility>

#include "cuda/collectives/collectives.cuh"

static bool poisons_process(cudaError_t status) {
    switch (status) {
    case cudaErrorIllegalAddress:
    case cudaErrorAssert:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorECCUncorrectable:
        return true;
    default:
        return false;
    }
}

bool cuda_check(Device *device, cudaError_t status, const char *action, Error *error) {
    if (status == cudaSuccess) {
        return true;
    }
    cudaGetLastError(); // Or this thread's next CUB call would report it again.
    if (poisons_process(status)) {
        __atomic_store_n(&device->poisoned, true, __ATOMIC_RELAXED);
    }
    return fail(error, status == cudaErrorMemoryAllocation ? STATUS_NO_MEMORY : STATUS_DEVICE_FAULT,
                "GPU %d failed while %s: %s (CUDA error %d)", device->ordinal, action,
                cudaGetErrorString(status), static_cast<int>(status));
}

bool use_device(Device *device, Error *error) {
    return cuda_check(device, cudaSetDevice(device->ordinal), "being selected", error);
}

bool cuda_count_devices(int *count, Error *error) {
    *count = 0;
    int driver_version = 0;
    cudaError_t status = cudaDriverGetVersion(&driver_version);
    if (status == cudaSuccess && driver_version == 0) {
        return true;
    }
    if (status == cudaSuccess) {
        status = cudaGetDeviceCount(count);
    }
    if (status == cudaSuccess || status == cudaErrorNoDevice) {
        return true;
    }
    return fail(error, STATUS_DEVICE_FAULT, "the NVIDIA driver cannot be used: %s (CUDA error %d)",
                cudaGetErrorString(status), static_cast<int>(status));
}

static bool open_channel(Device *device, Channel *channel, bool is_urgent, Error *error) {
    constexpr size_t ALL_STAGING_BYTES = STAGING_BUFFERS * STAGING_BYTES;
    cudaError_t status = cudaMallocHost(reinterpret_cast<void **>(&channel->staging),
                                        ALL_STAGING_BYTES + sizeof(Counter));
    if (status == cudaSuccess) {
        channel->count = reinterpret_cast<Counter *>(channel->staging + ALL_STAGING_BYTES);
    }
    for (int i = 0; i < STREAM_COUNT && status == cudaSuccess; i++) {
        // A lower number goes first, and CUDA clamps it to the card's range.
        status = cudaStreamCreateWithPriority(&channel->streams[i], cudaStreamNonBlocking,
                                              is_urgent ? -1 : 0);
    }
    for (int i = 0; i < STAGING_BUFFERS && status == cudaSuccess; i++) {
        status = cudaEventCreateWithFlags(&channel->copied[i], cudaEventDisableTiming);
    }
    return cuda_check(device, status, "opening a stream", error);
}

// Errors in closing are of no use to anyone: the handles are gone either way.
static void close_channel(Channel *channel) {
    for (cudaStream_t stream : channel->streams) {
        if (stream) {
            cudaStreamSynchronize(stream);
            cudaStreamDestroy(stream);
        }
    }
    for (cudaEvent_t event : channel->copied) {
        if (event) {
            cudaEventDestroy(event);
        }
    }
    if (channel->staging) {
        cudaFreeHost(channel->staging);
    }
}

static __global__ void empty_kernel() {
}

// Fails at start, not at the first job, if this build has no code for the card.
static bool check_kernels_load(Device *device, Error *error) {
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(1);
    config.blockDim = dim3(1);
    config.stream = stream_for(device, nullptr, STREAM_COMPUTE);
    return cuda_check(device, cudaLaunchKernelEx(&config, empty_kernel),
                      "loading the kernels (set CUDA_ARCHS when building)", error);
}

static bool create_pool(Device *device, Error *error) {
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device->ordinal;
    return cuda_check(device, cudaMemPoolCreate(&card_of(device).pool, &properties),
                      "creating a pool", error);
}

// Freed memory stays in the pool, so that a warm job never calls the driver for more. What
// fragmentation adds beyond the budget goes back whenever a lane is waited for. The budget is not
// yet known when the pool is made.
static bool limit_pool(Device *device, Error *error) {
    constexpr uint64_t LEAST_KEPT_BYTES = 64 << 20; // A pool grows by tens of megabytes.
    uint64_t kept_bytes = max_u64(device->budget, LEAST_KEPT_BYTES);
    return cuda_check(
        device,
        cudaMemPoolSetAttribute(card_of(device).pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "setting up a pool", error);
}

static bool describe(Device *device, uint64_t *free_bytes, Error *error) {
    cudaDeviceProp properties;
    size_t free_now = 0;
    size_t total = 0;
    if (!cuda_check(device, cudaGetDeviceProperties(&properties, device->ordinal),
                    "reading its properties", error) ||
        !cuda_check(device, cudaMemGetInfo(&free_now, &total), "reading its memory", error)) {
        return false;
    }
    snprintf(device->name, sizeof device->name, "%.63s", properties.name);
    card_of(device).multiprocessors = properties.multiProcessorCount;
    card_of(device).shared_bytes = properties.sharedMemPerBlockOptin;
    *free_bytes = free_now;
    return true;
}

bool cuda_open_device(Device *device, uint64_t *free_bytes, Error *error) {
    Card *card = static_cast<Card *>(calloc(1, sizeof(Card)));
    if (!card) {
        return fail(error, STATUS_NO_MEMORY, "the system refused memory for a device");
    }
    device->state = card;
    pthread_mutex_init(&card->spare_lock, nullptr);
    bool opened = use_device(device, error) && open_channel(device, &card->spare, false, error) &&
                  check_kernels_load(device, error) && create_pool(device, error) &&
                  describe(device, free_bytes, error);
    if (!opened) {
        cuda_close_device(device);
    }
    return opened;
}

void cuda_close_device(Device *device) {
    Card *card = &card_of(device);
    cudaSetDevice(device->ordinal);
    close_links(card->links);
    close_channel(&card->spare);
    if (card->pool) {
        cudaMemPoolDestroy(card->pool);
    }
    pthread_mutex_destroy(&card->spare_lock);
    free(card);
    device->state = nullptr;
}

bool cuda_open_lane(Lane *lane, Error *error) {
    lane->state = calloc(1, sizeof(Channel));
    if (!lane->state) {
        return fail(error, STATUS_NO_MEMORY, "the system refused memory for a lane");
    }
    bool opened = use_device(lane->device, error) && limit_pool(lane->device, error) &&
                  open_channel(lane->device, &channel_of(lane), lane->is_urgent, error);
    if (!opened) {
        cuda_close_lane(lane);
    }
    return opened;
}

void cuda_close_lane(Lane *lane) {
    if (lane->state) {
        cudaSetDevice(lane->device->ordinal);
        close_channel(&channel_of(lane));
        free(lane->state);
        lane->state = nullptr;
    }
}

bool cuda_wait(Device *device, Lane *lane, DeviceStream stream, Error *error) {
    if (!lane || stream == STREAM_COPY) {
        return cuda_check(device, cudaStreamSynchronize(stream_for(device, lane, stream)),
                          "copying memory", error);
    }
    Channel &channel = channel_of(lane);
    if (!channel.is_busy) {
        return true;
    }
    channel.is_busy = false;
    cudaError_t status = cudaStreamSynchronize(channel.streams[stream]);
    if (Matrix *counted = std::exchange(channel.counted, nullptr)) {
        counted->entries = *channel.count;
        matrix_release(counted);
    }
    return cuda_check(device, status, "running a kernel", error);
}

bool read_entries_later(Lane *lane, Matrix *matrix, const Counter *count, Error *error) {
    Device *device = lane->device;
    Channel &channel = channel_of(lane);
    if (channel.counted && !cuda_wait(device, lane, STREAM_COMPUTE, error)) {
        return false;
    }
    channel.counted = matrix_retain(matrix);
    return cuda_check(device,
                      cudaMemcpyAsync(channel.count, count, sizeof *count, cudaMemcpyDeviceToHost,
                                      stream_for(device, lane, STREAM_COMPUTE)),
                      "reading a count", error);
}
