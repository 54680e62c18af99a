// SpMV with a bitmap or full matrix.
#pragma once

#include "cuda/kernels/ring.cuh"

// A warp for each row.
template <class R>
__global__ void dense_kernel(RING_PARAMETERS parameters, View a, View x, void *y,
                             uint8_t *present) {
    using T = typename R::Value;
    R ring(parameters);
    Values<typename R::First> a_values(a);
    Values<typename R::Second> x_values(x);
    for (uint64_t row = warp_number(); row < a.rows; row += warp_count()) {
        Total<R> total(ring);
        bool found = false;
        for (uint32_t col = lane_number(); col < a.cols && !(found && ring.is_terminal(total.sum));
             col += WARP_THREADS) {
            uint64_t slot = row * a.cols + col;
            if (view_present(&a, slot) && view_present(&x, col)) {
                Position at = {static_cast<uint32_t>(row), col, 0};
                total.add(ring.times(a_values[slot], x_values[col], at));
                found = true;
            }
        }
        T sum = warp_reduce(total.sum, ring);
        found = __any_sync(ALL_LANES, found);
        if (lane_number() == 0) {
            static_cast<T *>(y)[row] = sum;
            present[row] = found;
        }
    }
}
