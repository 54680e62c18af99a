/* cuSPARSE's A A, in fp32, from the operands to a whole result. */
#pragma once

#include "tests/bench/peer/matrix.cuh"

/* Buffers outlive the runs, so that cuSPARSE pays for no allocation once it is warm. */
template <typename T> static T *room_for(device_vector<T> &buffer, size_t count) {
    if (buffer.size() < count || buffer.empty()) {
        buffer = device_vector<T>();
        buffer.resize(std::max<size_t>(count, 1));
    }
    return address(buffer);
}

/* By algorithm 1, 2 or 3. The last two trade time for memory. */
static Timed<float> spgemm(cusparseHandle_t handle, DeviceCsr &a, int number) {
    const std::vector<cusparseSpGEMMAlg_t> algorithms = {CUSPARSE_SPGEMM_ALG1, CUSPARSE_SPGEMM_ALG2,
                                                         CUSPARSE_SPGEMM_ALG3};
    const cusparseSpGEMMAlg_t algorithm = algorithms.at(number - 1);
    const float one = 1;
    const float zero = 0;
    const float chunk_fraction = 0.2f;
    auto left = describe_csr(a, address(a.weights));
    auto right = describe_csr(a, address(a.weights));
    device_vector<char> for_work, for_estimate, for_compute;
    device_vector<int> offsets(a.rows + 1), columns;
    device_vector<float> values;

    double ms = median_ms([&] {
        cusparseSpMatDescr_t out;
        require(cusparseCreateCsr(&out, a.rows, a.cols, 0, address(offsets), nullptr, nullptr,
                                  INDEX, INDEX, FROM_ZERO, CUDA_R_32F));
        auto owned_out = owned(out, cusparseDestroySpMat);
        cusparseSpGEMMDescr_t product;
        require(cusparseSpGEMM_createDescr(&product));
        auto owned_product = owned(product, cusparseSpGEMM_destroyDescr);
        auto call = [&](auto function, auto... last) {
            require(function(handle, PLAIN, PLAIN, &one, left.get(), right.get(), &zero, out,
                             CUDA_R_32F, algorithm, product, last...));
        };

        size_t work_bytes = 0, estimate_bytes = 0, compute_bytes = 0;
        call(cusparseSpGEMM_workEstimation, &work_bytes, nullptr);
        call(cusparseSpGEMM_workEstimation, &work_bytes, room_for(for_work, work_bytes));
        if (algorithm == CUSPARSE_SPGEMM_ALG1) {
            call(cusparseSpGEMM_compute, &compute_bytes, nullptr);
        } else {
            call(cusparseSpGEMM_estimateMemory, chunk_fraction, &estimate_bytes, nullptr, nullptr);
            call(cusparseSpGEMM_estimateMemory, chunk_fraction, &estimate_bytes,
                 room_for(for_estimate, estimate_bytes), &compute_bytes);
        }
        call(cusparseSpGEMM_compute, &compute_bytes, room_for(for_compute, compute_bytes));

        int64_t rows, cols, entries;
        require(cusparseSpMatGetSize(out, &rows, &cols, &entries));
        require(cusparseCsrSetPointers(out, address(offsets), room_for(columns, entries),
                                       room_for(values, entries)));
        call(cusparseSpGEMM_copy);
    });
    return {ms, std::move(values)};
}
