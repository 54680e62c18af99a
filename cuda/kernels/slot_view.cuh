// A view for kernels that give each slot to a thread.
#pragma once

#include "cuda/kernels/threads.cuh"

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

// The part of a row whose columns lie in [low, high].
__device__ inline Span clip_row(const uint32_t *indices, Span row, uint32_t low, uint32_t high) {
    if (row.begin < row.end && indices[row.begin] < low) {
        row.begin = lower_bound_u32(indices, row.begin, row.end, low);
    }
    if (row.begin < row.end && indices[row.end - 1] > high) {
        row.end = lower_bound_u32(indices, row.begin, row.end, high + 1);
    }
    return row;
}

__device__ inline uint64_t length_of(Span row) {
    return row.end - row.begin;
}
