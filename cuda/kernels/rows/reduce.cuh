// A product that is to be reduced needs no accumulator: a row's sum is that of all its terms. A
// group of lanes sums those of one entry of A, in a fixed order.
#pragma once

#include "cuda/kernels/rows/rows.cuh"

struct SlotSums {
    RowOperands operands;
    void *sums;
    uint8_t *found;
    int lanes; // For each slot.
};

template <class R>
__global__ void slot_kernel(RING_PARAMETERS parameters, SlotSums job, Slice slice) {
    R ring(parameters);
    const RowOperands &operands = job.operands;
    Values<typename R::First> a_values(operands.a);
    Values<typename R::Second> b_values(operands.b);
    uint64_t block = uint64_t{blockIdx.x} * slice.count + slice.number;
    uint64_t slot = block * (BLOCK_THREADS / job.lanes) + threadIdx.x / job.lanes;
    int lane = threadIdx.x % job.lanes;
    Total<R> total(ring);
    bool found = false;
    if (slot < operands.a.slots) {
        uint32_t row = operands.is_masked || R::NEEDS_POSITIONS ? operands.a.row_of(slot) : 0;
        uint32_t k = operands.a.indices[slot];
        auto a = a_values[slot];
        Span mask_row = operands.mask_row(row);
        Span b_row = view_row(&operands.b, k);
        for (uint64_t b_slot = b_row.begin + lane; b_slot < b_row.end; b_slot += job.lanes) {
            uint32_t col =
                operands.is_masked || R::NEEDS_POSITIONS ? operands.b.indices[b_slot] : 0;
            if (operands.allows(mask_row, col)) {
                total.add(ring.times(a, b_values[b_slot], {row, k, col}));
                found = true;
            }
        }
    }
    auto sum = total.sum;
    for (int distance = job.lanes / 2; distance > 0; distance /= 2) {
        sum = ring.plus(sum, shuffle_xor(sum, distance));
        found = shuffle_xor(found, distance) || found;
    }
    if (slot < operands.a.slots && lane == 0) {
        static_cast<typename R::Value *>(job.sums)[slot] = sum;
        job.found[slot] = found;
    }
}
