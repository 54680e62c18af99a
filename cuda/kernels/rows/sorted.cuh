// Multiplies a short row's terms in the order of their columns, and sums each run of one column.
#pragma once

#include "cuda/kernels/rows/rows.cuh"

// A term is noted as its entry's place in A's row, above its entry's place in B's, above a bit that
// marks the last term of a column.
constexpr int B_PLACE_BITS = 12;
constexpr uint32_t NO_TERM = UINT32_MAX;
static_assert(MOST_SORTED == 1 << B_PLACE_BITS, "a row of B may hold all the terms");

struct OrderedSums {
    View a;
    View b;
    uint64_t first_position;
    SortedRows sorted;
    RowOutput output;
    int lanes; // For each row.
};

template <class R>
__global__ void __launch_bounds__(BLOCK_THREADS)
    ordered_sum_kernel(RING_PARAMETERS parameters, OrderedSums job) {
    using T = typename R::Value;
    R ring(parameters);
    Values<typename R::First> a_values(job.a);
    Values<typename R::Second> b_values(job.b);
    int lane = threadIdx.x % job.lanes;
    int first_lane = lane_number() - lane;
    uint64_t item = uint64_t{blockIdx.x} * (BLOCK_THREADS / job.lanes) + threadIdx.x / job.lanes;
    bool has_row = item < job.sorted.count;
    item = has_row ? item : 0;
    uint32_t row = job.sorted.rows[item];
    auto position = static_cast<uint32_t>(job.first_position + row);
    uint64_t a_begin = view_offset(&job.a, position);
    uint64_t out = job.output.offsets[row];
    auto left = has_row ? static_cast<uint32_t>(job.output.offsets[row + 1] - out) : 0;
    uint32_t capacity = LEAST_SORTED << job.sorted.size_class;
    const uint32_t *order = job.sorted.order + item * capacity + lane;

    Total<R> open(ring); // The column that earlier turns began.
    uint32_t next_note = __ldcs(order);
    for (uint32_t next = job.lanes; __any_sync(ALL_LANES, left > 0); next += job.lanes) {
        uint32_t note = left > 0 ? next_note : NO_TERM;
        next_note = next < capacity ? __ldcs(order + next) : NO_TERM;
        uint32_t col = 0;
        T sum = ring.zero();
        if (note != NO_TERM) {
            uint64_t a_slot = a_begin + (note >> (B_PLACE_BITS + 1));
            uint32_t k = job.a.indices[a_slot];
            uint64_t b_slot =
                view_offset(&job.b, view_position_of(&job.b, k)) + (note >> 1) % MOST_SORTED;
            col = job.b.indices[b_slot];
            uint32_t i = R::NEEDS_POSITIONS ? view_row_at(&job.a, position) : 0;
            sum = ring.times(a_values[a_slot], b_values[b_slot], {i, k, col});
        }
        bool is_last = note != NO_TERM && note % 2;
        unsigned lasts = __ballot_sync(ALL_LANES, is_last) >> first_lane &
                         ALL_LANES >> (WARP_THREADS - job.lanes);
        unsigned earlier = lasts & lanes_before(lane);
        int reach = note == NO_TERM ? 0 : lane - (WARP_THREADS - __clz(static_cast<int>(earlier)));
        for (int distance = 1; __any_sync(ALL_LANES, distance <= reach); distance *= 2) {
            T before = shuffle_up(sum, distance);
            sum = distance <= reach ? ring.plus(before, sum) : sum;
        }
        if (is_last) {
            job.output.indices[out + __popc(earlier)] = col;
            static_cast<T *>(job.output.values)[out + __popc(earlier)] =
                earlier ? sum : ring.plus(open.sum, sum);
        }
        T unfinished = shuffle(is_last ? ring.zero() : sum, first_lane + job.lanes - 1);
        open = lasts ? Total<R>(ring) : open;
        open.add(unfinished);
        out += __popc(lasts);
        left -= __popc(lasts);
    }
}
