// The buckets in which each mask entry intersects its two rows by itself.
#pragma once

#include "cuda/kernels/mxm/dot.cuh"

// Merges until `steps` columns have been passed. A match counts as two.
template <class R>
static __device__ void merge(const Dot<R> &dot, Span left, Span right, int64_t steps, Sum<R> &sum) {
    while (steps > 0 && left.begin < left.end && right.begin < right.end) {
        uint32_t a_col = dot.a.indices[left.begin];
        uint32_t b_col = dot.b.indices[right.begin];
        if (a_col == b_col) {
            sum.add_product(dot.a_values[left.begin], dot.b_values[right.begin], a_col);
            if (sum.is_final()) {
                return;
            }
        }
        left.begin += a_col <= b_col;
        right.begin += b_col <= a_col;
        steps -= 1 + (a_col == b_col);
    }
}

// Each lane finds where its share of the merged order begins. A's column goes first in a tie, so a
// match belongs to the lane that holds A's side of it.
template <class R>
static __device__ void merge_path(const Dot<R> &dot, Span left, Span right, Sum<R> &sum) {
    uint64_t total = length_of(left) + length_of(right);
    uint64_t share = divide_up(total, WARP_THREADS);
    uint64_t diagonal = min_u64(share * lane_number(), total);
    uint64_t low = diagonal - min_u64(diagonal, length_of(right));
    uint64_t high = min_u64(diagonal, length_of(left));
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (dot.a.indices[left.begin + middle] <=
            dot.b.indices[right.begin + diagonal - middle - 1]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    left.begin += low;
    right.begin += diagonal - low;
    merge(dot, left, right, static_cast<int64_t>(share), sum);
}

// Walks one row and finds each of its columns in the other: by binary search, or at once if that
// one is dense.
template <class R>
static __device__ void look_up(const Dot<R> &dot, Span left, Span right, Sum<R> &sum) {
    bool walks_a = length_of(left) <= length_of(right);
    Span walked = walks_a ? left : right;
    for (uint64_t slot = walked.begin + lane_number(); slot < walked.end && !sum.is_final();
         slot += WARP_THREADS) {
        if (walks_a && view_present(&dot.a, slot)) {
            uint32_t k = view_column(&dot.a, slot);
            uint64_t match = view_find_in(&dot.b, right, k);
            if (match != NO_SLOT) {
                sum.add_product(dot.a_values[slot], dot.b_values[match], k);
            }
        } else if (!walks_a && view_present(&dot.b, slot)) {
            uint32_t k = view_column(&dot.b, slot);
            uint64_t match = view_find_in(&dot.a, left, k);
            if (match != NO_SLOT) {
                sum.add_product(dot.a_values[match], dot.b_values[slot], k);
            }
        }
    }
}

template <class R>
__global__ void thread_kernel(RING_PARAMETERS parameters, DotJob job, Span items) {
    Dot<R> dot(parameters, job);
    for (uint64_t i = items.begin + thread_number(); i < items.end; i += thread_count()) {
        DotItem item = dot.plan.items[i];
        Sum<R> sum(dot.ring, item.row, dot.mask.indices[item.slot]);
        merge(dot, view_row(&dot.a, sum.row), view_row(&dot.b, sum.col), INT64_MAX, sum);
        if (sum.found) {
            dot.deliver(item.slot, item.row, sum.sum);
        }
    }
}

template <bool MERGES, class R>
__global__ void warp_kernel(RING_PARAMETERS parameters, DotJob job, Span items, Slice slice) {
    Dot<R> dot(parameters, job);
    for (uint64_t i = items.begin + warp_number() * slice.count + slice.number; i < items.end;
         i += warp_count() * slice.count) {
        DotItem item = dot.plan.items[i];
        Sum<R> sum(dot.ring, item.row, dot.mask.indices[item.slot]);
        Span left = view_row(&dot.a, sum.row);
        Span right = view_row(&dot.b, sum.col);
        if (MERGES) {
            merge_path(dot, left, right, sum);
        } else {
            look_up(dot, left, right, sum);
        }
        sum.join_lanes();
        if (sum.found && lane_number() == 0) {
            dot.deliver(item.slot, item.row, sum.sum);
        }
    }
}
