// Mask entries that share a row. A block puts that row into a table in shared memory, and streams
// past it the part of each other row that can match. A table says whether it `has` a column, and
// gives the shared row's `slot_of` one that it has.
#pragma once

#include "cuda/kernels/mxm/dot.cuh"

constexpr uint32_t LONGEST_FOR_GROUP = 128; // A longer item takes a whole warp.
constexpr int GROUP_LANES = 8;

// The head of a block's shared memory. Each item has a thread to look after it.
template <class T, int ITEMS> struct alignas(sizeof(uint4)) TaskState {
    uint64_t begin[ITEMS];
    uint32_t length[ITEMS];
    T sum[ITEMS];
    bool found[ITEMS];
    uint32_t next_long_item;
    uint32_t next_short_item;
};

// The two operands as the task sees them. Values of one type are put in the order shared, streamed,
// which spares each load a choice. Otherwise they stay in the order A, B.
template <class R> struct DotSides {
    using First = typename R::First;
    using Second = typename R::Second;
    static constexpr bool IS_ALIKE = IS_SAME<First, Second>;

    const uint32_t *shared_indices;
    const uint32_t *streamed_indices;
    Values<First> left_values;
    Values<Second> right_values;
    bool shares_b;
    uint32_t shared_row;
    const DotItem *items;

    __device__ DotSides(const Dot<R> &dot, DotTask task)
        : shared_indices(task.row_is_of_b ? dot.b.indices : dot.a.indices),
          streamed_indices(task.row_is_of_b ? dot.a.indices : dot.b.indices),
          left_values(dot.a_values), right_values(dot.b_values), shares_b(task.row_is_of_b),
          shared_row(task.row), items(dot.plan.items + task.begin) {
        if constexpr (IS_ALIKE) {
            left_values = shares_b ? dot.b_values : dot.a_values;
            right_values = shares_b ? dot.a_values : dot.b_values;
        }
    }

    __device__ bool left_is_shared() const {
        return IS_ALIKE || !shares_b;
    }

    __device__ First a_of(First left, Second right) const {
        if constexpr (IS_ALIKE) {
            return shares_b ? right : left;
        } else {
            return left;
        }
    }

    __device__ Second b_of(First left, Second right) const {
        if constexpr (IS_ALIKE) {
            return shares_b ? left : right;
        } else {
            return right;
        }
    }
};

template <class R> __device__ Sum<R> start_sum(R ring, const DotSides<R> &sides, uint32_t item) {
    uint32_t streamed_row = R::NEEDS_POSITIONS ? sides.items[item].row : 0;
    return sides.shares_b ? Sum<R>(ring, streamed_row, sides.shared_row)
                          : Sum<R>(ring, sides.shared_row, streamed_row);
}

// With no values to read, every product is the same and it is enough to count them.
template <int LANES, class R, class Table>
__device__ void stream_pattern(const DotSides<R> &sides, const Table &table, uint64_t begin,
                               uint32_t length, Sum<R> &sum) {
    const uint32_t *cols = sides.streamed_indices + begin;
    constexpr int LOADS_IN_FLIGHT = 8;
    uint32_t matches = 0;
    for (uint32_t base = threadIdx.x % LANES; base < length; base += LOADS_IN_FLIGHT * LANES) {
        uint32_t col[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            col[i] = base + i * LANES < length ? cols[base + i * LANES] : NO_INDEX;
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            matches += col[i] != NO_INDEX ? table.has(col[i]) : 0;
        }
    }
    if (matches > 0) {
        auto left = sides.left_values.iso;
        auto right = sides.right_values.iso;
        auto term = sum.ring.times(sides.a_of(left, right), sides.b_of(left, right));
        sum.add(sum.ring.repeat(term, matches));
    }
}

template <int LANES, class R, class Table>
__device__ void stream_values(const DotSides<R> &sides, const Table &table, uint64_t begin,
                              uint32_t length, Sum<R> &sum) {
    const uint32_t *cols = sides.streamed_indices + begin;
    constexpr int LOADS_IN_FLIGHT = 4;
    using First = typename R::First;
    using Second = typename R::Second;
    // Where sums seldom end early, a generic ring's test of each would cost more than it saves.
    bool may_stop = !R::IS_GENERIC || monoid_can_stop(sum.ring.monoid());
    for (uint32_t base = threadIdx.x % LANES; base < length && !(may_stop && sum.is_final());
         base += LOADS_IN_FLIGHT * LANES) {
        uint32_t col[LOADS_IN_FLIGHT];
        bool matches[LOADS_IN_FLIGHT];
        First left[LOADS_IN_FLIGHT];
        Second right[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            col[i] = base + i * LANES < length ? cols[base + i * LANES] : NO_INDEX;
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            matches[i] = col[i] != NO_INDEX && table.has(col[i]);
            auto slot = [&](bool is_shared) {
                return is_shared ? table.slot_of(col[i]) : begin + base + i * LANES;
            };
            left[i] = matches[i] ? sides.left_values[slot(sides.left_is_shared())] : First{};
            right[i] = matches[i] ? sides.right_values[slot(!sides.left_is_shared())] : Second{};
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            if (matches[i]) {
                sum.add_product(sides.a_of(left[i], right[i]), sides.b_of(left[i], right[i]),
                                col[i]);
            }
        }
    }
}

// A warp claims an item for each of its groups at a time, since their lengths differ widely.
template <int LANES, class R, class Table, class State>
__device__ void stream_items(R ring, const DotSides<R> &sides, const Table &table, uint32_t begin,
                             uint32_t end, uint32_t *claimed, State &state) {
    bool valued = sides.left_values.stored || sides.right_values.stored || R::NEEDS_POSITIONS;
    while (true) {
        uint32_t first = lane_number() == 0 ? atomicAdd(claimed, WARP_THREADS / LANES) : 0;
        first = begin + shuffle(first, 0);
        if (first >= end) {
            return;
        }
        uint32_t item = min(first + lane_number() / LANES, end - 1);
        uint32_t length = first + lane_number() / LANES < end ? state.length[item] : 0;
        Sum<R> sum = start_sum(ring, sides, item);
        if (valued) {
            stream_values<LANES>(sides, table, state.begin[item], length, sum);
        } else {
            stream_pattern<LANES>(sides, table, state.begin[item], length, sum);
        }
        sum.template join_lanes<LANES>();
        if (sum.found && lane_number() % LANES == 0) {
            state.sum[item] = ring.plus(state.sum[item], sum.sum);
            state.found[item] = true;
        }
    }
}

// A thread's view of its block's task.
template <class R, class State> struct TaskRunner {
    const Dot<R> &dot;
    State &state;
    DotSides<R> sides;
    uint32_t count;
    DotItem item;
    Span shared;
    Span streamed; // What is left of this thread's item.

    __device__ TaskRunner(const Dot<R> &of, DotTask task, State &memory)
        : dot(of), state(memory), sides(of, task), count(task.end - task.begin),
          item(sides.items[threadIdx.x < count ? threadIdx.x : 0]),
          shared(sides.shares_b ? view_row(&of.b, task.row) : view_row(&of.a, task.row)),
          streamed(sides.shares_b ? view_row(&of.a, item.row) : view_row(&of.b, item.row)) {
        state.sum[threadIdx.x] = dot.ring.zero();
        state.found[threadIdx.x] = false;
    }

    // The table holds this part of the shared row once every thread is here.
    template <class Table> __device__ void stream_past(const Table &table, Span part) {
        bool has_item = threadIdx.x < count;
        if (has_item) {
            Span met = clip_row(sides.streamed_indices, streamed, sides.shared_indices[part.begin],
                                sides.shared_indices[part.end - 1]);
            state.begin[threadIdx.x] = met.begin;
            state.length[threadIdx.x] = static_cast<uint32_t>(length_of(met));
            streamed.begin = met.end;
        }
        if (threadIdx.x == 0) {
            state.next_long_item = 0;
            state.next_short_item = 0;
        }
        // The plan puts the long items first.
        uint32_t long_items =
            __syncthreads_count(has_item && state.length[threadIdx.x] > LONGEST_FOR_GROUP);
        stream_items<WARP_THREADS>(dot.ring, sides, table, 0, long_items, &state.next_long_item,
                                   state);
        stream_items<GROUP_LANES>(dot.ring, sides, table, long_items, count, &state.next_short_item,
                                  state);
        __syncthreads();
    }

    __device__ void deliver() const {
        if (state.found[threadIdx.x]) {
            dot.deliver(item.slot, sides.shares_b ? item.row : sides.shared_row,
                        state.sum[threadIdx.x]);
        }
    }
};
