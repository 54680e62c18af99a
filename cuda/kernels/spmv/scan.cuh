// SpMV as a segmented scan of the plain rows: each step finds where its rows end from the offsets.
#pragma once

#include "cuda/kernels/spmv/row_sums.cuh"

constexpr int MOST_ROW_BATCHES = 4;

struct ScanInput {
    View a;
    AnyValues x;
    const uint8_t *x_present;
    Strips strips;
    int row_batches; // How many offsets a lane loads at once: enough for a usual step.
    bool needs_rows; // The multiply reads the position i.
};

// The rows that end in a step.
struct RowEnds {
    uint32_t rows[STEP_ENTRIES];
    uint64_t is_last[WARP_THREADS]; // A byte for each entry.
};

template <class T> struct ScanScratch {
    StepScratch<T> step;
    RowEnds list;
};

// The first row that ends after `slot`, or the number of rows. The warp tries 32 at a time.
static __device__ uint32_t find_row_holding(const View &a, uint32_t low, uint64_t slot) {
    for (uint32_t high = a.rows; low < high;) {
        uint32_t stride = (high - low - 1) / WARP_THREADS + 1;
        uint64_t tried = low + uint64_t{stride} * (lane_number() + 1);
        bool has_ended = tried <= high && view_offset(&a, tried) <= slot;
        low += stride * __popc(__ballot_sync(ALL_LANES, has_ended));
        high = static_cast<uint32_t>(min_u64(high, uint64_t{low} + stride - 1));
    }
    return low;
}

// Where a row ends, counted from the step's start: 0 if it is empty, and past the step if there is
// no such row. The offsets' low words do, since no row has 2^32 entries.
static __device__ uint32_t end_in_step(const View &a, uint32_t row, uint64_t step_begin) {
    if (row >= a.rows) {
        return UINT32_MAX;
    }
    int words = a.wide_offsets ? 2 : 1;
    const uint32_t *offset = static_cast<const uint32_t *>(a.offsets) + uint64_t{row} * words;
    return offset[words] == offset[0] ? 0 : offset[words] - static_cast<uint32_t>(step_begin);
}

// Lists the rows that end in the step, moves `row` past them, and returns how many have entries.
static __device__ int list_row_ends(const View &a, int batches, uint64_t begin, uint32_t &row,
                                    RowEnds &list) {
    int listed = 0;
    while (true) {
        uint32_t ends[MOST_ROW_BATCHES];
#pragma unroll
        for (int i = 0; i < MOST_ROW_BATCHES; i++) {
            ends[i] = i < batches ? end_in_step(a, row + striped(i), begin) : 0;
        }
        int listed_before = listed;
#pragma unroll
        for (int i = 0; i < MOST_ROW_BATCHES && i < batches; i++) {
            unsigned later = __ballot_sync(ALL_LANES, ends[i] > STEP_ENTRIES);
            int passed = later ? __ffs(static_cast<int>(later)) - 1 : WARP_THREADS;
            bool ends_here = lane_number() < passed && ends[i] > 0;
            unsigned ending = __ballot_sync(ALL_LANES, ends_here);
            if (ends_here) {
                list.rows[listed + __popc(ending & lanes_before(lane_number()))] =
                    row + lane_number();
                reinterpret_cast<uint8_t *>(list.is_last)[ends[i] - 1] = 1;
            }
            listed += __popc(ending);
            row += passed;
            if (later) {
                return listed;
            }
        }
        if (listed == listed_before) {
            row = find_row_holding(a, row, view_offset(&a, row));
        }
    }
}

// A bit for each of this lane's eight entries.
static __device__ unsigned take_ends(RowEnds &list) {
    constexpr uint64_t BYTES_TO_TOP_BITS = 0x0102040810204080;
    __syncwarp();
    uint64_t bytes = list.is_last[lane_number()];
    list.is_last[lane_number()] = 0;
    return static_cast<unsigned>(bytes * BYTES_TO_TOP_BITS >> 56);
}

template <class R, class First, class T>
static __device__ void multiply_step(R ring, const ScanInput &input, uint64_t begin,
                                     const uint32_t (&cols)[LANE_TERMS],
                                     const First (&values)[LANE_TERMS], T (&terms)[LANE_TERMS]) {
    typename R::Second x[LANE_TERMS];
    gather(Values<typename R::Second>(input.x), cols, x);
#pragma unroll
    for (int i = 0; i < LANE_TERMS; i++) {
        Position at = {0, cols[i], 0};
        if (R::NEEDS_POSITIONS && input.needs_rows) {
            at.i = view_position_holding(&input.a, begin + striped(i));
        }
        terms[i] = ring.times(values[i], x[i], at);
    }
    if (input.x_present) {
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            terms[i] = input.x_present[cols[i]] ? terms[i] : ring.zero();
        }
    }
}

// Past the last entry come terms of no row, which are dropped.
template <class R>
__global__ void __launch_bounds__(STRIP_THREADS, 1)
    scan_kernel(RING_PARAMETERS parameters, ScanInput input, RowResults results) {
    using T = typename R::Value;
    using First = typename R::First;
    R ring(parameters);
    T *y = static_cast<T *>(results.y);
    auto *carries = static_cast<Partial<T> *>(results.carries);
    if (warp_number() >= input.strips.count) {
        return;
    }
    RowSums<R> sums = {ring, own_shared_memory<ScanScratch<T>>().step};
    RowEnds &list = own_shared_memory<ScanScratch<T>>().list;
    list.is_last[lane_number()] = 0;
    bool reads_columns = input.x.stored || input.x_present || R::NEEDS_POSITIONS;
    uint32_t step = input.strips.first_step();
    uint32_t row = find_row_holding(input.a, 0, uint64_t{step} * STEP_ENTRIES);
    for (uint32_t end = input.strips.end_step(); step < end; step++) {
        uint64_t begin = uint64_t{step} * STEP_ENTRIES;
        uint32_t cols[LANE_TERMS] = {};
        First values[LANE_TERMS];
        if (reads_columns) {
            stream_step(input.a.indices, input.a.slots, step, cols);
        }
        stream_values(Values<First>(input.a), input.a.slots, step, values);
        __syncwarp();
        int ended = list_row_ends(input.a, input.row_batches, begin, row, list);
        T terms[LANE_TERMS];
        multiply_step(ring, input, begin, cols, values, terms);
        sums.add_step(terms, take_ends(list));
#pragma unroll 1
        for (int i = lane_number(); i < ended; i += WARP_THREADS) {
            y[list.rows[i]] = sums.scratch.sums[i];
        }
    }
    if (carries && lane_number() == 0) {
        carries[warp_number()] = {row < input.a.rows ? row : NO_INDEX, sums.open};
    }
}
