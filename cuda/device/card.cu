// Opening and closing devices and streams.
#include "cuda/device/card.cuh"

#include <stdio.h>
#include <stdlib.h>
#include <utility>

// By number, since not every CUDA 12 names them all.
enum {
    NVLINK_UNCORRECTABLE = 220,
    CONTAINED = 226,
    TENSOR_MEMORY_LEAK = 721,
    MPS_CLIENT_TERMINATED = 810,
    EXTERNAL_DEVICE = 911,
};

static bool poisons_process(cudaError_t status) {
    switch (static_cast<int>(status)) {
    case NVLINK_UNCORRECTABLE:
    case CONTAINED:
    case TENSOR_MEMORY_LEAK:
    case MPS_CLIENT_TERMINATED:
    case EXTERNAL_DEVICE:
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

static bool open_streams(Device *device, CudaStreams *streams, bool is_urgent, Error *error) {
    constexpr size_t ALL_STAGING_BYTES = STAGING_BUFFERS * STAGING_BYTES;
    cudaError_t status = cudaMallocHost(reinterpret_cast<void **>(&streams->staging),
                                        ALL_STAGING_BYTES + sizeof(Mailbox));
    if (status == cudaSuccess) {
        streams->mailbox = reinterpret_cast<Mailbox *>(streams->staging + ALL_STAGING_BYTES);
    }
    for (int i = 0; i < STREAM_ROLE_COUNT && status == cudaSuccess; i++) {
        // A lower number goes first, and CUDA clamps it to the card's range.
        status = cudaStreamCreateWithPriority(&streams->queues[i], cudaStreamNonBlocking,
                                              is_urgent ? -1 : 0);
    }
    for (int i = 0; i < STAGING_BUFFERS && status == cudaSuccess; i++) {
        status = cudaEventCreateWithFlags(&streams->copied[i], cudaEventDisableTiming);
    }
    for (int i = 0; i < STREAM_MARK_COUNT && status == cudaSuccess; i++) {
        status = cudaEventCreateWithFlags(&streams->marks[i], cudaEventDisableTiming);
    }
    return cuda_check(device, status, "opening a stream", error);
}

// Errors in closing are of no use to anyone: the handles are gone either way.
static void close_streams(CudaStreams *streams) {
    for (cudaStream_t stream : streams->queues) {
        if (stream) {
            cudaStreamSynchronize(stream);
            cudaStreamDestroy(stream);
        }
    }
    for (cudaEvent_t event : streams->copied) {
        if (event) {
            cudaEventDestroy(event);
        }
    }
    for (cudaEvent_t event : streams->marks) {
        if (event) {
            cudaEventDestroy(event);
        }
    }
    if (streams->staging) {
        cudaFreeHost(streams->staging);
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
// fragmentation adds beyond the budget goes back whenever a stream is waited for. The budget is not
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
    card_of(device).architecture = 10 * properties.major + properties.minor;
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
    bool opened = use_device(device, error) && open_streams(device, &card->spare, false, error) &&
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
    close_streams(&card->spare);
    if (card->pool) {
        cudaMemPoolDestroy(card->pool);
    }
    pthread_mutex_destroy(&card->spare_lock);
    free(card);
    device->state = nullptr;
}

bool cuda_open_stream(Stream *stream, Error *error) {
    stream->state = calloc(1, sizeof(CudaStreams));
    if (!stream->state) {
        return fail(error, STATUS_NO_MEMORY, "the system refused memory for a stream");
    }
    bool opened = use_device(stream->device, error) && limit_pool(stream->device, error) &&
                  open_streams(stream->device, &streams_of(stream), stream->is_urgent, error);
    if (!opened) {
        cuda_close_stream(stream);
    }
    return opened;
}

void cuda_close_stream(Stream *stream) {
    if (stream->state) {
        cudaSetDevice(stream->device->ordinal);
        close_streams(&streams_of(stream));
        free(stream->state);
        stream->state = nullptr;
    }
}

bool cuda_set_mark(Stream *stream, StreamMark mark, Error *error) {
    cudaStream_t queue = stream_for(stream->device, stream, STREAM_COMPUTE);
    return use_device(stream->device, error) &&
           cuda_check(stream->device, cudaEventRecord(streams_of(stream).marks[mark], queue),
                      "marking a stream", error);
}

bool cuda_follow_mark(Stream *stream, const Stream *other, StreamMark mark, Error *error) {
    cudaStream_t queue = stream_for(stream->device, stream, STREAM_COMPUTE);
    return use_device(stream->device, error) &&
           cuda_check(stream->device, cudaStreamWaitEvent(queue, streams_of(other).marks[mark], 0),
                      "following another stream", error);
}

bool cuda_wait(Device *device, Stream *stream, StreamRole role, Error *error) {
    if (!stream || role == STREAM_COPY) {
        // This thread may have queued nothing, and CUDA would then open a context on card 0.
        return use_device(device, error) &&
               cuda_check(device, cudaStreamSynchronize(stream_for(device, stream, role)),
                          "copying memory", error);
    }
    CudaStreams &streams = streams_of(stream);
    if (!streams.is_busy) {
        return true;
    }
    bool has_transferred = finish_transfers(stream, error);
    streams.is_busy = false;
    cudaError_t status = cudaStreamSynchronize(streams.queues[role]);
    if (CountReader reader = std::exchange(streams.reader, {}); reader.read) {
        reader.read(reader.context, streams.mailbox->count);
    }
    return cuda_check(device, status, "running a kernel", error) && has_transferred;
}

bool read_count_later(Stream *stream, const Counter *count, CountReader reader, Error *error) {
    Device *device = stream->device;
    CudaStreams &streams = streams_of(stream);
    if (streams.reader.read && !cuda_wait(device, stream, STREAM_COMPUTE, error)) {
        reader.read(reader.context, 0);
        return false;
    }
    streams.reader = reader;
    return cuda_check(device,
                      cudaMemcpyAsync(&streams.mailbox->count, count, sizeof *count,
                                      cudaMemcpyDeviceToHost,
                                      stream_for(device, stream, STREAM_COMPUTE)),
                      "reading a count", error);
}
