// Device memory, and copies to and from it.
#include "cuda/device/card.cuh"

// One core copies at about a quarter of the link's rate.
constexpr int COPY_THREADS = 8;
constexpr size_t COPY_PIECE_BYTES = 256 << 10;
// One core copies this much in the time that it takes to start the others.
constexpr size_t LONE_COPY_BYTES = 2 << 20;

void *cuda_allocate(Lane *lane, uint64_t bytes, Error *error) {
    Device *device = lane->device;
    if (!use_device(device, error)) {
        return nullptr;
    }
    cudaMemPool_t pool = card_of(device).pool;
    cudaStream_t stream = channel_of(lane).stream;
    void *memory = nullptr;
    cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool, stream);
    if (status == cudaErrorMemoryAllocation) {
        // Queued frees, and pieces that the pool holds on to, may be all that is in the way.
        cudaGetLastError();
        status = cudaDeviceSynchronize();
        status = status == cudaSuccess ? cudaMemPoolTrimTo(pool, 0) : status;
        status =
            status == cudaSuccess ? cudaMallocFromPoolAsync(&memory, bytes, pool, stream) : status;
    }
    return cuda_check(device, status, "allocating memory", error) ? memory : nullptr;
}

void cuda_free(Device *device, Lane *lane, void *memory) {
    // No job waits to hear of this, but a poisoned device must still be noticed.
    Error unheard = {};
    cudaStream_t stream = lane ? channel_of(lane).stream : card_of(device).spare.stream;
    if (use_device(device, &unheard)) {
        cuda_check(device, cudaFreeAsync(memory, stream), "freeing memory", &unheard);
    }
}

bool trim_pool(Device *device, Error *error) {
    const Card &card = card_of(device);
    const char *action = "trimming its pool";
    return cuda_check(device, cudaStreamSynchronize(card.spare.stream), action, error) &&
           cuda_check(device, cudaMemPoolTrimTo(card.pool, 0), action, error);
}

void copy_in_parallel(const Device *device, char *destination, const char *source, size_t bytes) {
    uint64_t pieces = divide_up(bytes, COPY_PIECE_BYTES);
    int most_threads = bytes > LONE_COPY_BYTES ? COPY_THREADS : 1;
    int threads = static_cast<int>(min_u64(most_threads, device->engine->threads));
#pragma omp parallel for num_threads(threads)
    for (uint64_t piece = 0; piece < pieces; piece++) {
        size_t start = piece * COPY_PIECE_BYTES;
        memcpy(destination + start, source + start, min_u64(COPY_PIECE_BYTES, bytes - start));
    }
}

// One staging buffer's worth of a copy.
struct Chunk {
    size_t start;
    size_t bytes;
    char *staging;
    cudaEvent_t copied;
};

static Chunk chunk_at(const Channel &channel, uint64_t number, uint64_t total_bytes) {
    size_t start = number * STAGING_BYTES;
    size_t turn = number % STAGING_BUFFERS;
    return {start, min_u64(STAGING_BYTES, total_bytes - start),
            channel.staging + turn * STAGING_BYTES, channel.copied[turn]};
}

static cudaError_t queue_copy(const Channel &channel, const Chunk &chunk, void *destination,
                              const void *source, cudaMemcpyKind kind) {
    cudaError_t status = cudaMemcpyAsync(destination, source, chunk.bytes, kind, channel.stream);
    return status == cudaSuccess ? cudaEventRecord(chunk.copied, channel.stream) : status;
}

bool cuda_upload(Lane *lane, void *destination, const void *source, uint64_t bytes, Error *error) {
    const Channel &channel = channel_of(lane);
    cudaError_t status = cudaSetDevice(lane->device->ordinal);
    for (uint64_t i = 0; i < divide_up(bytes, STAGING_BYTES) && status == cudaSuccess; i++) {
        Chunk chunk = chunk_at(channel, i, bytes);
        status = i >= STAGING_BUFFERS ? cudaEventSynchronize(chunk.copied) : cudaSuccess;
        if (status == cudaSuccess) {
            copy_in_parallel(lane->device, chunk.staging,
                             static_cast<const char *>(source) + chunk.start, chunk.bytes);
            status = queue_copy(channel, chunk, static_cast<char *>(destination) + chunk.start,
                                chunk.staging, cudaMemcpyHostToDevice);
        }
    }
    return cuda_check(lane->device, status, "copying from the host", error) &&
           cuda_wait(lane, error);
}

static cudaError_t download(const Device *device, const Channel &channel, char *destination,
                            const char *source, uint64_t bytes) {
    cudaError_t status = cudaSetDevice(device->ordinal);
    uint64_t chunks = divide_up(bytes, STAGING_BYTES);
    uint64_t queued = 0;
    for (uint64_t i = 0; i < chunks && status == cudaSuccess; i++) {
        for (; queued < min_u64(chunks, i + STAGING_BUFFERS) && status == cudaSuccess; queued++) {
            Chunk next = chunk_at(channel, queued, bytes);
            status = queue_copy(channel, next, next.staging, source + next.start,
                                cudaMemcpyDeviceToHost);
        }
        Chunk chunk = chunk_at(channel, i, bytes);
        status = status == cudaSuccess ? cudaEventSynchronize(chunk.copied) : status;
        if (status == cudaSuccess) {
            copy_in_parallel(device, destination + chunk.start, chunk.staging, chunk.bytes);
        }
    }
    return status;
}

bool cuda_download(Device *device, Lane *lane, void *destination, const void *source,
                   uint64_t bytes, Error *error) {
    Card &card = card_of(device);
    if (!lane) {
        pthread_mutex_lock(&card.spare_lock);
    }
    cudaError_t status =
        download(device, lane ? channel_of(lane) : card.spare, static_cast<char *>(destination),
                 static_cast<const char *>(source), bytes);
    if (!lane) {
        pthread_mutex_unlock(&card.spare_lock);
    }
    return cuda_check(device, status, "copying to the host", error);
}
