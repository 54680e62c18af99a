// The SpMV kernel for the layout in cuda/spmv/windows.cuh.
#pragma once

#include "cuda/kernels/spmv/row_sums.cuh"

constexpr uint32_t WINDOW_COLUMNS = (1 << 16) - STEP_ENTRIES; // The codes from here on are far.

struct alignas(16) StepWindow {
    uint32_t first_column;
    uint32_t first_far; // NO_INDEX if every column is in the window.
    uint32_t first_row; // The step writes these rows: those that end in it, and the empty ones
    uint32_t end_row;   // that follow them.
};

struct WindowInput {
    const StepWindow *windows;
    const uint16_t *codes;
    const uint8_t *row_ends;
    const uint32_t *far_columns;
    const uint8_t *nonempty;
    AnyValues a_values;
    AnyValues x;
    uint64_t entries;
    Strips strips;
    bool looks_back; // A strip sums the step before it again, which saves adding carries.
};

struct CodedStep {
    StepWindow window;
    Pack<uint32_t, LANE_TERMS / 2> code_pairs;
    unsigned ends;

    __device__ CodedStep(const WindowInput &input, uint32_t step) {
        uint64_t lane = uint64_t{step} * WARP_THREADS + lane_number();
        window = input.windows[step];
        code_pairs = stream_pack<LANE_TERMS / 2>(
            reinterpret_cast<const uint32_t *>(input.codes + lane * LANE_TERMS));
        ends = input.row_ends[lane];
    }

    __device__ uint32_t code(int i) const {
        return code_pairs.item[i / 2] >> (i % 2 * 16) & UINT16_MAX;
    }
};

__device__ inline void decode(const CodedStep &step, const uint32_t *far_columns,
                              uint32_t (&cols)[LANE_TERMS]) {
#pragma unroll
    for (int i = 0; i < LANE_TERMS; i++) {
        cols[i] = step.window.first_column + step.code(i);
    }
    if (step.window.first_far != NO_INDEX) {
        const uint32_t *far = far_columns + step.window.first_far;
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            if (step.code(i) >= WINDOW_COLUMNS) {
                cols[i] = far[step.code(i) - WINDOW_COLUMNS];
            }
        }
    }
}

template <class R, class T>
static __device__ void write_rows(R ring, StepWindow window, const uint8_t *nonempty, const T *sums,
                                  T *y) {
    if (!nonempty) {
#pragma unroll 1
        for (uint32_t i = lane_number(); i < window.end_row - window.first_row; i += WARP_THREADS) {
            y[window.first_row + i] = sums[i];
        }
        return;
    }
#pragma unroll 1
    for (uint32_t first = window.first_row; first < window.end_row; first += WARP_THREADS) {
        uint32_t row = first + lane_number();
        bool has_sum = row < window.end_row && nonempty[row];
        unsigned lanes = __ballot_sync(ALL_LANES, has_sum);
        if (row < window.end_row) {
            y[row] = has_sum ? sums[__popc(lanes & lanes_before(lane_number()))] : ring.zero();
        }
        sums += __popc(lanes);
    }
}

template <class R>
__global__ void __launch_bounds__(STRIP_THREADS, 1)
    window_kernel(RING_PARAMETERS parameters, WindowInput input, RowResults results) {
    using T = typename R::Value;
    using First = typename R::First;
    using Second = typename R::Second;
    R ring(parameters);
    T *y = static_cast<T *>(results.y);
    auto *carries = static_cast<Partial<T> *>(results.carries);
    if (warp_number() >= input.strips.count) {
        return;
    }
    RowSums<R> sums = {ring, own_shared_memory<StepScratch<T>>()};
    uint32_t first = input.strips.first_step();
    uint32_t end = input.strips.end_step();
    uint32_t number = input.looks_back && first > 0 ? first - 1 : first;
    CodedStep next(input, number);
    for (; number < end; number++) {
        CodedStep step = next;
        First values[LANE_TERMS];
        uint32_t cols[LANE_TERMS];
        Second x[LANE_TERMS];
        stream_values(Values<First>(input.a_values), input.entries, number, values);
        decode(step, input.far_columns, cols);
        gather(Values<Second>(input.x), cols, x);
        next = CodedStep(input, min(number + 1, end - 1));
        T terms[LANE_TERMS];
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            terms[i] = ring.times(values[i], x[i]);
        }
        sums.add_step(terms, step.ends);
        if (number >= first) {
            write_rows(ring, step.window, input.nonempty, sums.scratch.sums, y);
        }
    }
    if (carries && lane_number() == 0) {
        bool is_last = end == input.strips.steps;
        carries[warp_number()] = {is_last ? NO_INDEX : next.window.end_row, sums.open};
    }
}
