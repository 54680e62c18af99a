/* Kernel launches. A launch has finished by the time it returns. */
#pragma once

#include <functional>

#include "sim/managed.h"
#include "sim/runtime.h"

enum cudaLaunchAttributeID { cudaLaunchAttributeIgnore, cudaLaunchAttributeCooperative };

struct cudaLaunchAttribute {
    cudaLaunchAttributeID id;
    union {
        int cooperative;
    } val;
};

struct cudaLaunchConfig_t {
    dim3 gridDim;
    dim3 blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
};

enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize,
    cudaFuncAttributePreferredSharedMemoryCarveout,
};

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value);

namespace sim {

cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel,
                   const std::function<void()> &thread_body);

int blocks_per_multiprocessor(const void *kernel, int threads, size_t shared_bytes);

} // namespace sim

template <class... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute attribute,
                                 int value) {
    return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel kernel, int threads,
                                                          size_t shared_bytes) {
    *blocks = sim::blocks_per_multiprocessor((const void *)kernel, threads, shared_bytes);
    return sim::health();
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments &&...arguments) {
    static_assert((!std::is_reference_v<Parameters> && ...), "a kernel takes values");
    static_assert((sizeof(Parameters) + ... + 0) <= 4096, "a kernel takes at most 4 KB");
    auto launch_converted = [&](Parameters... parameters) {
        (sim::check_parameter(&parameters, sizeof parameters), ...);
        cudaError_t error =
            sim::launch(*config, (const void *)kernel, [&] { kernel(parameters...); });
        /* Again, in case another thread evicted an input while the kernel ran. */
        (sim::check_parameter(&parameters, sizeof parameters), ...);
        return error;
    };
    return launch_converted(std::forward<Arguments>(arguments)...);
}
