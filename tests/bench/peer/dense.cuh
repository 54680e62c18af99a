/* cuSPARSE's SpMM and SDDMM, in fp32. A dense operand holds each vertex's values together. */
#pragma once

#include "tests/bench/peer/matrix.cuh"

constexpr uint64_t SECOND_PHASE = 500; /* As in graphs.py. */

static auto describe_dense(int rows, int cols, device_vector<float> &values,
                           cusparseOrder_t order = CUSPARSE_ORDER_ROW) {
    cusparseDnMatDescr_t matrix;
    int stride = order == CUSPARSE_ORDER_ROW ? cols : rows;
    require(cusparseCreateDnMat(&matrix, rows, cols, stride, address(values), CUDA_R_32F, order));
    return owned(matrix, cusparseDestroyDnMat);
}

/* A X, by CSR's algorithm 1, 2 or 3. */
static Timed<float> spmm(cusparseHandle_t handle, DeviceCsr &a, int width, int number) {
    const std::vector<cusparseSpMMAlg_t> algorithms = {
        CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3};
    const cusparseSpMMAlg_t algorithm = algorithms.at(number - 1);
    const float one = 1;
    const float zero = 0;
    device_vector<float> x = input_values<float>(size_t(a.cols) * width);
    device_vector<float> y(size_t(a.rows) * width);
    auto matrix = describe_csr(a, address(a.weights));
    auto in = describe_dense(a.cols, width, x);
    auto out = describe_dense(a.rows, width, y);

    auto call = [&](auto function, auto last) {
        return function(handle, PLAIN, PLAIN, &one, matrix.get(), in.get(), &zero, out.get(),
                        CUDA_R_32F, algorithm, last);
    };
    size_t bytes = 0;
    require(call(cusparseSpMM_bufferSize, &bytes));
    device_vector<char> scratch(bytes + 1);
    require_if_supported(call(cusparseSpMM_preprocess, address(scratch)));
    double ms = median_ms([&] { require(call(cusparseSpMM, address(scratch))); });
    return {ms, std::move(y)};
}

/* U V' under A's pattern. The same bytes are V by row, to be transposed, or V' by column. */
static Timed<float> sddmm(cusparseHandle_t handle, DeviceCsr &a, int width, bool transposed) {
    const float one = 1;
    const float zero = 0;
    device_vector<float> u = input_values<float>(size_t(a.rows) * width);
    device_vector<float> v = input_values<float>(size_t(a.cols) * width, SECOND_PHASE);
    device_vector<float> values(a.columns.size());
    auto left = describe_dense(a.rows, width, u);
    auto right = transposed ? describe_dense(a.cols, width, v)
                            : describe_dense(width, a.cols, v, CUSPARSE_ORDER_COL);
    auto out = describe_csr(a, address(values));

    auto call = [&](auto function, auto last) {
        return function(handle, PLAIN, transposed ? CUSPARSE_OPERATION_TRANSPOSE : PLAIN, &one,
                        left.get(), right.get(), &zero, out.get(), CUDA_R_32F,
                        CUSPARSE_SDDMM_ALG_DEFAULT, last);
    };
    size_t bytes = 0;
    require(call(cusparseSDDMM_bufferSize, &bytes));
    device_vector<char> scratch(bytes + 1);
    require_if_supported(call(cusparseSDDMM_preprocess, address(scratch)));
    double ms = median_ms([&] { require(call(cusparseSDDMM, address(scratch))); });
    return {ms, std::move(values)};
}
