/* Errors, the clock and the dense inputs that the peer's products share. */
#pragma once

#include <cusparse.h>
#include <thrust/device_vector.h>
#include <thrust/tabulate.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

using thrust::device_vector;

constexpr cusparseOperation_t PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr cusparseIndexType_t INDEX = CUSPARSE_INDEX_32I;
constexpr cusparseIndexBase_t FROM_ZERO = CUSPARSE_INDEX_BASE_ZERO;
template <typename T> constexpr cudaDataType TYPE_OF = sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;

static void require(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error(cudaGetErrorString(status));
    }
}

static void require(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_SUCCESS) {
        throw std::runtime_error(cusparseGetErrorString(status));
    }
}

/* Some algorithms have no preprocessing, and say so. */
static void require_if_supported(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_NOT_SUPPORTED) {
        require(status);
    }
}

template <typename T> static T *address(device_vector<T> &items) {
    return thrust::raw_pointer_cast(items.data());
}

/* Destroys a cuSPARSE descriptor at the end of the scope. */
template <typename T, typename Destroy> static auto owned(T *descriptor, Destroy destroy) {
    return std::shared_ptr<T>(descriptor, destroy);
}

/* On the host's clock, from the launch to the end of the wait, as the daemon times `compute`. */
template <typename Work> static double median_ms(Work work) {
    constexpr size_t WARM_UPS = 2, LEAST_RUNS = 3, MOST_RUNS = 51;
    constexpr double ENOUGH_MS = 100;
    std::vector<double> times;
    double spent = 0;
    require(cudaDeviceSynchronize());
    while (times.size() < WARM_UPS + (spent < ENOUGH_MS ? MOST_RUNS : LEAST_RUNS)) {
        auto start = std::chrono::steady_clock::now();
        work();
        require(cudaStreamSynchronize(nullptr));
        std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
        times.push_back(time.count());
        spent += times.size() > WARM_UPS ? time.count() : 0;
    }
    std::sort(times.begin() + WARM_UPS, times.end());
    return times[(WARM_UPS + times.size()) / 2];
}

/* The same as input_vector in graphs.py. */
template <typename T> static device_vector<T> input_values(size_t count, uint64_t phase = 0) {
    device_vector<T> values(count);
    thrust::tabulate(values.begin(), values.end(), [=] __host__ __device__(uint64_t index) {
        return T((index + phase) % 1021 + 1) / 1024;
    });
    return values;
}

/* A product's time, and its values in the order of the rows. */
template <typename T> struct Timed {
    double ms;
    device_vector<T> values;
};
