/* Conjugate gradient on cuSPARSE and cuBLAS, step for step as in cases/programs.py. */
#pragma once

#include <cublas_v2.h>

#include <utility>

#include "tests/bench/peer/spmv.cuh"

static void require(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        throw std::runtime_error(cublasGetStatusString(status));
    }
}

/* `diagonal` times the identity, less the pattern of a graph that has no loops. */
static DeviceCsr shifted_pattern(DeviceCsr &a, float diagonal) {
    size_t entries = a.columns.size() + a.rows;
    DeviceCsr shifted = {a.rows, a.cols, device_vector<int>(a.rows + 1),
                         device_vector<int>(entries), device_vector<float>(entries, -1)};
    const int *offsets = address(a.offsets), *columns = address(a.columns);
    int *to_columns = address(shifted.columns);
    float *to_values = address(shifted.weights);
    thrust::tabulate(shifted.offsets.begin(), shifted.offsets.end(),
                     [=] __host__ __device__(int row) { return offsets[row] + row; });
    thrust::for_each_n(thrust::device, thrust::counting_iterator<int>(0), a.rows,
                       [=] __host__ __device__(int row) {
                           int own = offsets[row] + row;
                           for (int from = offsets[row]; from < offsets[row + 1]; from++) {
                               to_columns[from + row + (columns[from] > row)] = columns[from];
                               own += columns[from] < row;
                           }
                           to_columns[own] = row;
                           to_values[own] = diagonal;
                       });
    return shifted;
}

static Timed<float> time_solver(cusparseHandle_t handle, LaidOut a, int size, int iterations) {
    cublasHandle_t blas;
    require(cublasCreate(&blas));
    auto owned_blas = owned(blas, cublasDestroy);
    device_vector<float> b = input_values<float>(size), x(size), r(size), p(size), q(size);
    auto multiply = prepare_spmv(handle, a, p, q);
    auto dot = [&](device_vector<float> &u, device_vector<float> &v) {
        float sum = 0;
        require(cublasSdot(blas, size, address(u), 1, address(v), 1, &sum));
        return sum;
    };
    auto add = [&](device_vector<float> &to, float factor, device_vector<float> &from) {
        require(cublasSaxpy(blas, size, &factor, address(from), 1, address(to), 1));
    };
    /* cuBLAS has two ways to p = r + beta p, and the quicker counts. */
    auto turn = [&](float beta, bool in_one_pass) {
        const float one = 1;
        if (in_one_pass) {
            require(cublasSgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, size, 1, &beta, address(p), size,
                                &one, address(r), size, address(p), size));
        } else {
            require(cublasSscal(blas, size, &beta, address(p), 1));
            add(p, one, r);
        }
    };
    auto solve = [&](bool in_one_pass) {
        require(cudaMemsetAsync(address(x), 0, size * sizeof(float)));
        require(cublasScopy(blas, size, address(b), 1, address(r), 1));
        require(cublasScopy(blas, size, address(b), 1, address(p), 1));
        float rr = dot(r, r);
        for (int i = 0; i < iterations; i++) {
            multiply();
            float alpha = rr / dot(p, q);
            add(x, alpha, p);
            add(r, -alpha, q);
            float old = std::exchange(rr, dot(r, r));
            turn(rr / old, in_one_pass);
        }
    };
    double ms = std::min(median_ms([&] { solve(true); }), median_ms([&] { solve(false); }));
    return {ms, std::move(x)};
}

static Timed<float> conjugate_gradient(cusparseHandle_t handle, DeviceCsr &graph, float diagonal,
                                       int iterations, const std::string &layout, int number) {
    DeviceCsr a = shifted_pattern(graph, diagonal);
    return in_layout<float>(a, address(a.weights), layout, number, [&](LaidOut laid_out) {
        return time_solver(handle, laid_out, a.rows, iterations);
    });
}
