/* cuSPARSE's SpMV, in each layout that could be its best. */
#pragma once

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>

#include "tests/bench/peer/matrix.cuh"

template <typename T>
static Timed<T> time_spmv(cusparseHandle_t handle, const DeviceCsr &a, cusparseSpMatDescr_t matrix,
                          cusparseSpMVAlg_t algorithm) {
    const T one = 1;
    const T zero = 0;
    device_vector<T> x = input_values<T>(a.cols);
    device_vector<T> y(a.rows);
    cusparseDnVecDescr_t in, out;
    require(cusparseCreateDnVec(&in, a.cols, address(x), TYPE_OF<T>));
    auto owned_in = owned(in, cusparseDestroyDnVec);
    require(cusparseCreateDnVec(&out, a.rows, address(y), TYPE_OF<T>));
    auto owned_out = owned(out, cusparseDestroyDnVec);

    auto call = [&](auto function, auto last) {
        return function(handle, PLAIN, &one, matrix, in, &zero, out, TYPE_OF<T>, algorithm, last);
    };
    size_t bytes = 0;
    require(call(cusparseSpMV_bufferSize, &bytes));
    device_vector<char> scratch(bytes + 1);
    require_if_supported(call(cusparseSpMV_preprocess, address(scratch)));
    double ms = median_ms([&] { require(call(cusparseSpMV, address(scratch))); });
    return {ms, std::move(y)};
}

/* Where each slice of rows starts, when its rows are padded to the longest. */
static device_vector<int64_t> slice_starts(DeviceCsr &a, int height) {
    const int *offsets = address(a.offsets);
    const int rows = a.rows;
    device_vector<int64_t> starts((rows + height - 1) / height + 1);
    thrust::tabulate(starts.begin(), starts.end(), [=] __host__ __device__(int slice) {
        uint64_t longest = 0;
        for (int row = slice * height; row < rows && row < (slice + 1) * height; row++) {
            longest = max_u64(longest, offsets[row + 1] - offsets[row]);
        }
        return int64_t(longest * height);
    });
    thrust::exclusive_scan(starts.begin(), starts.end(), starts.begin());
    return starts;
}

/* Sliced ELL: a slice is stored by column, and its padding has the column -1. */
template <typename T>
static Timed<T> time_sliced_ell(cusparseHandle_t handle, DeviceCsr &a, const T *values,
                                int height) {
    device_vector<int64_t> wide_starts = slice_starts(a, height);
    const int64_t padded = wide_starts.back();
    if (padded > std::min<int64_t>(2 * a.columns.size(), INT32_MAX)) {
        throw std::runtime_error("unsuited: padding would more than double it");
    }
    device_vector<int> starts(wide_starts.begin(), wide_starts.end());
    device_vector<int> ell_columns(padded, -1);
    device_vector<T> ell_values(padded);

    const int *offsets = address(a.offsets), *columns = address(a.columns);
    int *start_of = address(starts), *to_columns = address(ell_columns);
    T *to_values = address(ell_values);
    thrust::for_each_n(thrust::device, thrust::counting_iterator<int>(0), a.rows,
                       [=] __host__ __device__(int row) {
                           int64_t to = start_of[row / height] + row % height;
                           for (int from = offsets[row]; from < offsets[row + 1]; from++) {
                               to_columns[to] = columns[from];
                               to_values[to] = values[from];
                               to += height;
                           }
                       });

    cusparseSpMatDescr_t matrix;
    require(cusparseCreateSlicedEll(&matrix, a.rows, a.cols, a.columns.size(), padded, height,
                                    start_of, to_columns, to_values, INDEX, INDEX, FROM_ZERO,
                                    TYPE_OF<T>));
    return time_spmv<T>(handle, a, owned(matrix, cusparseDestroySpMat).get(),
                        CUSPARSE_SPMV_SELL_ALG1);
}

/* BSR, for a matrix that consists of full square blocks. Each is stored by row. */
template <typename T>
static Timed<T> time_blocks(cusparseHandle_t handle, DeviceCsr &a, const T *values, int side) {
    const int area = side * side;
    device_vector<int> block_offsets(a.rows / side + 1), block_columns(a.columns.size() / area);
    device_vector<T> block_values(a.columns.size());

    const int *offsets = address(a.offsets), *columns = address(a.columns);
    int *to_columns = address(block_columns);
    T *to_values = address(block_values);
    thrust::tabulate(block_offsets.begin(), block_offsets.end(),
                     [=] __host__ __device__(int row) { return offsets[row * side] / area; });
    thrust::for_each_n(thrust::device, thrust::counting_iterator<int>(0), a.rows,
                       [=] __host__ __device__(int row) {
                           for (int k = 0; k < offsets[row + 1] - offsets[row]; k++) {
                               int from = offsets[row] + k;
                               int block = offsets[row - row % side] / area + k / side;
                               to_columns[block] = columns[from] / side;
                               to_values[block * area + row % side * side + k % side] =
                                   values[from];
                           }
                       });

    cusparseSpMatDescr_t matrix;
    require(cusparseCreateBsr(&matrix, a.rows / side, a.cols / side, block_columns.size(), side,
                              side, address(block_offsets), to_columns, to_values, INDEX, INDEX,
                              FROM_ZERO, TYPE_OF<T>, CUSPARSE_ORDER_ROW));
    return time_spmv<T>(handle, a, owned(matrix, cusparseDestroySpMat).get(),
                        CUSPARSE_SPMV_BSR_ALG1);
}

/* `number` is CSR's algorithm, a slice's height or a block's side. */
template <typename T>
static Timed<T> spmv(cusparseHandle_t handle, DeviceCsr &a, bool weighted,
                     const std::string &layout, int number) {
    device_vector<T> values(a.columns.size(), 1);
    if (weighted) {
        thrust::copy(a.weights.begin(), a.weights.end(), values.begin());
    }
    if (layout == "sell") {
        return time_sliced_ell(handle, a, address(values), number);
    }
    if (layout == "bsr") {
        return time_blocks(handle, a, address(values), number);
    }
    return time_spmv<T>(handle, a, describe_csr(a, address(values)).get(),
                        number == 1 ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2);
}
