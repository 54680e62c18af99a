/* Devices, errors, streams and events. */
#include "tests/cuda_sim/device.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <atomic>
#include <chrono>

#include "tests/cuda_sim/managed.h"

struct CUstream_st {};

struct CUevent_st {
    std::chrono::steady_clock::time_point recorded;
};

namespace {

std::atomic<cudaError_t> sticky_error;
std::atomic<long> launches;
thread_local cudaError_t last_error;
thread_local int selected_device;

using sim::device_count;
using sim::setting;

cudaError_t check_device(int device) {
    return sim::record(device >= 0 && device < device_count() ? cudaSuccess
                                                              : cudaErrorInvalidDevice);
}

cudaDeviceProp describe_card() {
    cudaDeviceProp card = {};
    strcpy(card.name, "Simulated GPU");
    card.totalGlobalMem = setting("CUDA_SIM_MEMORY", 8L << 30);
    card.sharedMemPerBlock = sim::DEFAULT_SHARED_BYTES;
    card.sharedMemPerBlockOptin = std::min<size_t>(
        setting("CUDA_SIM_SHARED_MEMORY", sim::MAX_SHARED_BYTES), sim::MAX_SHARED_BYTES);
    card.sharedMemPerMultiprocessor = card.sharedMemPerBlockOptin + 1024;
    card.maxThreadsPerBlock = sim::MAX_BLOCK_THREADS;
    card.maxThreadsPerMultiProcessor = 2048;
    card.multiProcessorCount = setting("CUDA_SIM_MULTIPROCESSORS", 3);
    card.l2CacheSize = 50 << 20;
    card.major = 9;
    card.cooperativeLaunch = 1;
    card.memoryPoolsSupported = 1;
    card.concurrentManagedAccess = setting("CUDA_SIM_CONCURRENT_MANAGED_ACCESS", 1);
    return card;
}

int attribute_of(const cudaDeviceProp &card, cudaDeviceAttr attribute) {
    switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock:
        return card.maxThreadsPerBlock;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
        return card.maxThreadsPerMultiProcessor;
    case cudaDevAttrMultiProcessorCount:
        return card.multiProcessorCount;
    case cudaDevAttrMaxSharedMemoryPerBlock:
        return card.sharedMemPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
        return card.sharedMemPerBlockOptin;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
        return card.sharedMemPerMultiprocessor;
    case cudaDevAttrL2CacheSize:
        return card.l2CacheSize;
    case cudaDevAttrComputeCapabilityMajor:
        return card.major;
    case cudaDevAttrComputeCapabilityMinor:
        return card.minor;
    case cudaDevAttrCooperativeLaunch:
        return card.cooperativeLaunch;
    case cudaDevAttrMemoryPoolsSupported:
        return card.memoryPoolsSupported;
    case cudaDevAttrConcurrentManagedAccess:
        return card.concurrentManagedAccess;
    }
    sim::die("unknown device attribute %d", attribute);
}

} // namespace

void sim::die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("cuda_sim: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    fflush(stderr);
    abort();
}

long sim::setting(const char *name, long standard) {
    const char *text = getenv(name);
    return text == nullptr ? standard : atol(text);
}

int sim::device_count() {
    static const int count = setting("CUDA_SIM_DEVICES", 1);
    return count;
}

const cudaDeviceProp &sim::card() {
    static const cudaDeviceProp card = describe_card();
    return card;
}

int sim::current_device() {
    return selected_device;
}

cudaError_t sim::record(cudaError_t error) {
    if (error != cudaSuccess) {
        last_error = error;
    }
    return error;
}

cudaError_t sim::health() {
    static const long forbidden = setting("CUDA_SIM_FORBID_DEVICE", -1);
    if (selected_device == forbidden) {
        die("a call opened a context on card %d, which CUDA_SIM_FORBID_DEVICE forbids",
            selected_device);
    }
    return record(sticky_error);
}

cudaError_t sim::count_launch() {
    static const long failing = setting("CUDA_SIM_FAIL_LAUNCH", 0);
    if (++launches == failing) {
        sticky_error = cudaError_t(setting("CUDA_SIM_FAIL_WITH", cudaErrorIllegalAddress));
    }
    return health();
}

cudaError_t cudaPeekAtLastError() {
    sim::record(sticky_error);
    return last_error;
}

cudaError_t cudaGetLastError() {
    cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorName(cudaError_t error) {
#define NAME_CASE(name, number, text)                                                              \
    case name:                                                                                     \
        return #name;
    switch (error) { SIM_ERROR_LIST(NAME_CASE) }
    return "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t error) {
#define TEXT_CASE(name, number, text)                                                              \
    case name:                                                                                     \
        return text;
    switch (error) { SIM_ERROR_LIST(TEXT_CASE) }
    return "unrecognized error code";
}

cudaError_t cudaDriverGetVersion(int *version) {
    return cudaRuntimeGetVersion(version);
}

cudaError_t cudaRuntimeGetVersion(int *version) {
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (device_count() == 0) {
        return sim::record(cudaErrorNoDevice);
    }
    *count = device_count();
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    if (check_device(device) == cudaSuccess) {
        selected_device = device;
    }
    return check_device(device);
}

cudaError_t cudaGetDevice(int *device) {
    *device = selected_device;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    *properties = sim::card();
    return check_device(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    *value = attribute_of(sim::card(), attribute);
    return check_device(device);
}

cudaError_t cudaDeviceSynchronize() {
    sim::wait_for_whole_card("cudaDeviceSynchronize");
    return sim::health();
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    cudaError_t error = sim::health();
    *stream = error == cudaSuccess ? new CUstream_st : nullptr;
    return error;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int) {
    return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    return sim::health();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    sim::complete_prefetches(stream);
    return sim::health();
}

cudaError_t cudaStreamQuery(cudaStream_t) {
    return sim::health();
}

cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) {
    return sim::health();
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    cudaError_t error = sim::health();
    *event = error == cudaSuccess ? new CUevent_st : nullptr;
    return error;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return sim::health();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
    event->recorded = std::chrono::steady_clock::now();
    return sim::health();
}

cudaError_t cudaEventSynchronize(cudaEvent_t) {
    return sim::health();
}

cudaError_t cudaEventQuery(cudaEvent_t) {
    return sim::health();
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    using Milliseconds = std::chrono::duration<float, std::milli>;
    *milliseconds = Milliseconds(end->recorded - start->recorded).count();
    return sim::health();
}
