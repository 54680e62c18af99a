/* cuSPARSE's SpMV, in each layout that could be its best. */
#pragma once

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>

#include <functional>

#include "tests/bench/peer/matrix.cuh"

/* A matrix in some layout, with the algorithm for it. */
struct LaidOut {
    cusparseSpMatDescr_t matrix;
    cusparseSpMVAlg_t algorithm;
};

/* Preprocesses y = A x, and returns a function that queues it. */
template <typename T>
static auto prepare_spmv(cusparseHandle_t handle, LaidOut a, device_vector<T> &x,
                         device_vector<T> &y) {
    cusparseDnVecDescr_t in, out;
    require(cusparseCreateDnVec(&in, x.size(), address(x), TYPE_OF<T>));
    auto owned_in = owned(in, cusparseDestroyDnVec);
    require(cusparseCreateDnVec(&out, y.size(), address(y), TYPE_OF<T>));
    auto owned_out = owned(out, cusparseDestroyDnVec);

    auto call = [=](auto function, auto last) {
        const T one = 1;
        const T zero = 0;
        return function(handle, PLAIN, &one, a.matrix, owned_in.get(), &zero, owned_out.get(),
                        TYPE_OF<T>, a.algorithm, last);
    };
    size_t bytes = 0;
    require(call(cusparseSpMV_bufferSize, &bytes));
    auto scratch = std::make_shared<device_vector<char>>(bytes + 1);
    require_if_supported(call(cusparseSpMV_preprocess, address(*scratch)));
    return [=] {
        require(call(cusparseSpMV, address(*scratch)));
    };
}

template <typename T> using Timing = std::function<Timed<T>(LaidOut)>;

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
static Timed<T> as_sliced_ell(DeviceCsr &a, const T *values, int height, const Timing<T> &time) {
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
    return time({owned(matrix, cusparseDestroySpMat).get(), CUSPARSE_SPMV_SELL_ALG1});
}

/* BSR, for a matrix that consists of full square blocks. Each is stored by row. */
template <typename T>
static Timed<T> as_blocks(DeviceCsr &a, const T *values, int side, const Timing<T> &time) {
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
    return time({owned(matrix, cusparseDestroySpMat).get(), CUSPARSE_SPMV_BSR_ALG1});
}

/* `number` is CSR's algorithm, a slice's height or a block's side. */
template <typename T>
static Timed<T> in_layout(DeviceCsr &a, T *values, const std::string &layout, int number,
                          const Timing<T> &time) {
    if (layout == "sell") {
        return as_sliced_ell(a, values, number, time);
    }
    if (layout == "bsr") {
        return as_blocks(a, values, number, time);
    }
    return time({describe_csr(a, values).get(),
                 number == 1 ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2});
}

template <typename T>
static Timed<T> spmv(cusparseHandle_t handle, DeviceCsr &a, bool weighted,
                     const std::string &layout, int number) {
    device_vector<T> values(a.columns.size(), 1);
    if (weighted) {
        thrust::copy(a.weights.begin(), a.weights.end(), values.begin());
    }
    return in_layout<T>(a, address(values), layout, number, [&](LaidOut laid_out) {
        device_vector<T> x = input_values<T>(a.cols);
        device_vector<T> y(a.rows);
        double ms = median_ms(prepare_spmv(handle, laid_out, x, y));
        return Timed<T>{ms, std::move(y)};
    });
}
