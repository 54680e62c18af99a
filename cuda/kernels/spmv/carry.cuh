// The SpMV kernels cut the entries into even shares, so a row can straddle several. One of those
// writes its part to y; each other leaves a carry, which this fix-up adds.
#pragma once

#include "cuda/kernels/ring.cuh"

// Some of one row's sum. The row is NO_INDEX where there is none, or it is not known.
template <class T> struct Partial {
    uint32_t row;
    T sum;
};

struct RowResults {
    void *y;
    void *carries; // Partial sums. Null where no row straddles.
};

// A warp for each carry; the first of a row's adds them all, in a fixed order.
template <class R>
__global__ void add_carries_kernel(RING_PARAMETERS parameters, RowResults results, uint64_t count) {
    using T = typename R::Value;
    R ring(parameters);
    const auto *carries = static_cast<const Partial<T> *>(results.carries);
    T *y = static_cast<T *>(results.y);
    for (uint64_t first = warp_number(); first < count; first += warp_count()) {
        uint32_t row = carries[first].row;
        if (row == NO_INDEX || (first > 0 && carries[first - 1].row == row)) {
            continue;
        }
        Total<R> total(ring);
        for (uint64_t i = first + lane_number(); i < count && carries[i].row == row;
             i += WARP_THREADS) {
            total.add(carries[i].sum);
        }
        T sum = warp_reduce(total.sum, ring);
        if (lane_number() == 0) {
            y[row] = ring.plus(y[row], sum);
        }
    }
}
