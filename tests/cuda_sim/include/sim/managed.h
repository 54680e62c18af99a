/* Managed memory, with the signatures of CUDA 13 or of CUDA 12. */
#pragma once

#include "sim/runtime.h"

#define cudaMemAttachGlobal 1
#define cudaCpuDeviceId (-1)
#define cudaInvalidDeviceId (-2)

enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1,
    cudaMemAdviseUnsetReadMostly,
    cudaMemAdviseSetPreferredLocation,
};

cudaError_t cudaMallocManaged(void **memory, size_t bytes, unsigned flags = cudaMemAttachGlobal);

namespace sim {

cudaError_t advise(const void *memory, size_t bytes, cudaMemoryAdvise advice, int processor);
cudaError_t advise(const void *memory, size_t bytes, cudaMemoryAdvise advice,
                   cudaMemLocation location);
cudaError_t prefetch(const void *memory, size_t bytes, int processor, cudaStream_t stream);
cudaError_t prefetch(const void *memory, size_t bytes, cudaMemLocation location, unsigned flags,
                     cudaStream_t stream);

/* Dies if a kernel's parameter points to managed memory that the current card lacks. */
void check_parameter(const void *parameter, size_t bytes);

} // namespace sim

#if CUDART_VERSION >= 13000
inline cudaError_t cudaMemAdvise(const void *memory, size_t bytes, cudaMemoryAdvise advice,
                                 cudaMemLocation location) {
    return sim::advise(memory, bytes, advice, location);
}

inline cudaError_t cudaMemPrefetchAsync(const void *memory, size_t bytes, cudaMemLocation location,
                                        unsigned flags, cudaStream_t stream = nullptr) {
    return sim::prefetch(memory, bytes, location, flags, stream);
}
#else
inline cudaError_t cudaMemAdvise(const void *memory, size_t bytes, cudaMemoryAdvise advice,
                                 int device) {
    return sim::advise(memory, bytes, advice, device);
}

inline cudaError_t cudaMemPrefetchAsync(const void *memory, size_t bytes, int device,
                                        cudaStream_t stream = nullptr) {
    return sim::prefetch(memory, bytes, device, stream);
}
#endif
