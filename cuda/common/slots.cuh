// Working on a matrix a slot to a thread, which no row, however long, can unbalance.
#pragma once

#include "cuda/common/array.cuh"
#include "cuda/kernels/slot_view.cuh"

// Owns the hints. Device lambdas capture a copy of `view`.
struct Slots {
    Slots(Run *run, Matrix *matrix, int reads);

    SlotView view = {};
    Array<uint32_t> hints;
};
