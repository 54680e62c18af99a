// What the back end keeps for each device and each stream.
#pragma once

#include <cuda_runtime.h>
#include <pthread.h>
#include <stdint.h>

#include <utility>

#include "engine/base/integer.h"

extern "C" {
#include "engine/device/driver.h"
#include "engine/device/unified.h"
}

constexpr int STAGING_BUFFERS = 3;
constexpr size_t STAGING_BYTES = 8 << 20;

// The type that CUDA's 64-bit atomics take.
using Counter = unsigned long long;

// Who is told a count once it has reached the host.
struct CountReader {
    void (*read)(void *context, Counter count);
    void *context;
};

// Pinned memory that a stream's kernels write, and the host reads after a wait. It saves a copy.
struct Mailbox {
    static constexpr uint64_t MOST_SUMS = 1024;
    Counter count;
    double sums[MOST_SUMS];
};

// Set while a stream has transfers queued that never end if another card fails. So nothing may
// block on the stream until `finish` has polled for them, or aborted them and given the error.
struct TransferWatch {
    const Error *(*finish)(void *context);
    void *context;
};

// A Stream's state. Copies of unpinned memory go through a few reused pinned buffers: pinning a
// graph costs more than copying it.
struct CudaStreams {
    cudaStream_t queues[STREAM_ROLE_COUNT];
    bool is_busy; // Something has been queued for computing since the last wait.
    char *staging;
    cudaEvent_t copied[STAGING_BUFFERS]; // Each buffer's last copy.
    unsigned next_staging;
    CountReader reader; // Its count is on the way to the mailbox.
    Mailbox *mailbox;
    cudaEvent_t marks[STREAM_MARK_COUNT];
    TransferWatch watch;
};

struct Card {
    int architecture; // 90 for compute capability 9.0.
    int multiprocessors;
    size_t shared_bytes; // The most that one block may ask for.
    cudaMemPool_t pool;
    // For work that belongs to no stream. The lock guards its staging buffers.
    CudaStreams spare;
    pthread_mutex_t spare_lock;
    struct Links *links; // To other cards, or null: cuda/collectives.
};

inline Card &card_of(const Device *device) {
    return *static_cast<Card *>(device->state);
}

// Leaves room for the static shared memory of any kernel that also takes dynamic.
inline size_t dynamic_shared_limit(const Card &card) {
    constexpr size_t STATIC_SHARED_BYTES = 2 << 10;
    return card.shared_bytes - STATIC_SHARED_BYTES;
}

inline CudaStreams &streams_of(const Stream *stream) {
    return *static_cast<CudaStreams *>(stream->state);
}

// The CUDA stream to queue work on. With no Stream it is the card's spare one.
inline cudaStream_t stream_for(const Device *device, const Stream *stream, StreamRole role) {
    if (!stream) {
        return card_of(device).spare.queues[role];
    }
    streams_of(stream).is_busy |= role == STREAM_COMPUTE;
    return streams_of(stream).queues[role];
}

// Takes null.
inline bool finish_transfers(const Stream *stream, Error *error) {
    if (!stream || !streams_of(stream).watch.finish) {
        return true;
    }
    TransferWatch watch = std::exchange(streams_of(stream).watch, {});
    const Error *fault = watch.finish(watch.context);
    return !fault || fail(error, fault->status, "%s", fault->message);
}

// Turns a CUDA error into a failure, and notes one that poisons the process.
bool cuda_check(Device *device, cudaError_t status, const char *action, Error *error);

// Makes the device current on this thread.
bool use_device(Device *device, Error *error);

bool cuda_count_devices(int *count, Error *error);
bool cuda_open_device(Device *device, uint64_t *free_bytes, Error *error);
void cuda_close_device(Device *device);
bool cuda_open_stream(Stream *stream, Error *error);
void cuda_close_stream(Stream *stream);
bool cuda_set_mark(Stream *stream, StreamMark mark, Error *error);
bool cuda_follow_mark(Stream *stream, const Stream *other, StreamMark mark, Error *error);
bool cuda_wait(Device *device, Stream *stream, StreamRole role, Error *error);

// Reads a count on the device when the stream is next waited for. The reader is called once, even
// if this fails.
bool read_count_later(Stream *stream, const Counter *count, CountReader reader, Error *error);

void *cuda_allocate(Device *device, Stream *stream, StreamRole role, uint64_t bytes, Error *error);
void cuda_free(Device *device, Stream *stream, void *memory);
void cuda_reserve(Device *device, uint64_t bytes);
void *cuda_allocate_pinned(Device *device, uint64_t bytes, Error *error);
void cuda_free_pinned(Device *device, void *memory);

bool cuda_upload(Device *device, Stream *stream, StreamRole role, Transfer transfer, Error *error);
bool cuda_download(Device *device, Stream *stream, Transfer transfer, Error *error);

void copy_in_parallel(const Device *device, char *destination, const char *source, size_t bytes);

// Gives the driver back all that the pool holds and no buffer uses.
bool trim_pool(Device *device, Error *error);

extern const UnifiedMemory CUDA_UNIFIED_MEMORY;
