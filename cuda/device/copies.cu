// Copies between the host and a device.
#include "cuda/device/card.cuh"

// One core copies at about a quarter of the link's rate.
constexpr int COPY_THREADS = 8;
constexpr size_t COPY_PIECE_BYTES = 256 << 10;
// One core copies this much in the time that it takes to start the others.
constexpr size_t LONE_COPY_BYTES = 2 << 20;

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

static Chunk chunk_at(const CudaStreams &streams, uint64_t number, uint64_t total_bytes) {
    size_t start = number * STAGING_BYTES;
    size_t turn = (streams.next_staging + number) % STAGING_BUFFERS;
    return {start, min_u64(STAGING_BYTES, total_bytes - start),
            streams.staging + turn * STAGING_BYTES, streams.copied[turn]};
}

static cudaError_t queue_copy(cudaStream_t stream, const Chunk &chunk, void *destination,
                              const void *source, cudaMemcpyKind kind) {
    cudaError_t status = cudaMemcpyAsync(destination, source, chunk.bytes, kind, stream);
    return status == cudaSuccess ? cudaEventRecord(chunk.copied, stream) : status;
}

static cudaError_t upload_in_stages(const Device *device, CudaStreams &streams, cudaStream_t stream,
                                    Transfer transfer) {
    char *destination = static_cast<char *>(transfer.destination);
    const char *source = static_cast<const char *>(transfer.source);
    uint64_t chunks = divide_up(transfer.bytes, STAGING_BYTES);
    cudaError_t status = cudaSuccess;
    for (uint64_t i = 0; i < chunks && status == cudaSuccess; i++) {
        Chunk chunk = chunk_at(streams, i, transfer.bytes);
        status = cudaEventSynchronize(chunk.copied);
        if (status == cudaSuccess) {
            copy_in_parallel(device, chunk.staging, source + chunk.start, chunk.bytes);
            status = queue_copy(stream, chunk, destination + chunk.start, chunk.staging,
                                cudaMemcpyHostToDevice);
        }
    }
    streams.next_staging = (streams.next_staging + chunks) % STAGING_BUFFERS;
    return status;
}

// It need not wait for the buffers: the copy stream is idle, and earlier uploads go first.
static cudaError_t download_in_stages(const Device *device, CudaStreams &streams,
                                      cudaStream_t stream, Transfer transfer) {
    char *destination = static_cast<char *>(transfer.destination);
    const char *source = static_cast<const char *>(transfer.source);
    uint64_t chunks = divide_up(transfer.bytes, STAGING_BYTES);
    uint64_t queued = 0;
    cudaError_t status = cudaSuccess;
    for (uint64_t i = 0; i < chunks && status == cudaSuccess; i++) {
        for (; queued < min_u64(chunks, i + STAGING_BUFFERS) && status == cudaSuccess; queued++) {
            Chunk next = chunk_at(streams, queued, transfer.bytes);
            status =
                queue_copy(stream, next, next.staging, source + next.start, cudaMemcpyDeviceToHost);
        }
        Chunk chunk = chunk_at(streams, i, transfer.bytes);
        status = status == cudaSuccess ? cudaEventSynchronize(chunk.copied) : status;
        if (status == cudaSuccess) {
            copy_in_parallel(device, destination + chunk.start, chunk.staging, chunk.bytes);
        }
    }
    return status;
}

// The spare streams' staging buffers serve one thread at a time.
template <class Copy> static cudaError_t with_staging(Device *device, Stream *stream, Copy copy) {
    if (stream) {
        return copy(streams_of(stream));
    }
    Card &card = card_of(device);
    pthread_mutex_lock(&card.spare_lock);
    cudaError_t status = copy(card.spare);
    pthread_mutex_unlock(&card.spare_lock);
    return status;
}

static cudaError_t copy_directly(cudaStream_t stream, Transfer transfer, cudaMemcpyKind kind) {
    return cudaMemcpyAsync(transfer.destination, transfer.source, transfer.bytes, kind, stream);
}

bool cuda_upload(Device *device, Stream *stream, StreamRole role, Transfer transfer, Error *error) {
    cudaStream_t queue = stream_for(device, stream, role);
    auto staged = [&](CudaStreams &streams) {
        return upload_in_stages(device, streams, queue, transfer);
    };
    return use_device(device, error) && finish_transfers(stream, error) &&
           cuda_check(device,
                      transfer.is_pinned ? copy_directly(queue, transfer, cudaMemcpyHostToDevice)
                                         : with_staging(device, stream, staged),
                      "copying from the host", error);
}

bool cuda_download(Device *device, Stream *stream, Transfer transfer, Error *error) {
    cudaStream_t queue = stream_for(device, stream, STREAM_COMPUTE);
    auto staged = [&](CudaStreams &streams) {
        return download_in_stages(device, streams, queue, transfer);
    };
    return use_device(device, error) && finish_transfers(stream, error) &&
           cuda_check(device,
                      transfer.is_pinned ? copy_directly(queue, transfer, cudaMemcpyDeviceToHost)
                                         : with_staging(device, stream, staged),
                      "copying to the host", error) &&
           (!transfer.is_pinned || cuda_wait(device, stream, STREAM_COMPUTE, error));
}
