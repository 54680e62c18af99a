// Working on a matrix a slot to a thread, which no row, however long, can unbalance.
#pragma once

#include "cuda/common/array.cuh"

// A view that finds a slot's row in a few steps, from the rows of every 128th slot.
struct SlotView : View {
    static constexpr int HINT_SPACING = 128;
    const uint32_t *hints;

    __device__ uint32_t position_of_slot(uint64_t slot) const {
        if (!hints) {
            return view_position_holding(this, slot);
        }
        uint32_t low = hints[slot / HINT_SPACING];
        uint32_t high = hints[slot / HINT_SPACING + 1];
        while (low < high) {
            uint32_t middle = high - (high - low) / 2;
            if (view_offset(this, middle) <= slot) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    __device__ uint32_t row_of(uint64_t slot) const {
        return view_row_at(this, position_of_slot(slot));
    }

    __device__ uint32_t column_of(uint64_t slot) const {
        return view_column(this, slot);
    }
};

// Owns the hints. Device lambdas capture a copy of `view`.
struct Slots {
    Slots(Run *run, Matrix *matrix, int reads);

    SlotView view = {};
    Array<uint32_t> hints;
};
