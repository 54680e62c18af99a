// The buckets in which each mask entry intersects its two rows by itself.
#include "cuda/mxm/dot.cuh"

// Merges until `steps` columns have been passed. A match counts as two.
template <class R>
static __device__ void merge(const Dot<R> &dot, Span left, Span right, int64_t steps, Sum<R> &sum) {
    while (steps > 0 && left.begin < left.end && right.begin < right.end && !sum.is_final()) {
        uint32_t a_col = dot.a.indices[left.begin];
        uint32_t b_col = dot.b.indices[right.begin];
        if (a_col == b_col) {
            sum.add_product(dot.a_values[left.begin], dot.b_values[right.begin], a_col);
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

template <class R> static __global__ void thread_kernel(Dot<R> dot, Span items) {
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
static __global__ void warp_kernel(Dot<R> dot, Span items, Slice slice) {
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

static Span items_of(const DotPlan &plan, Bucket bucket) {
    return {plan.bucket_begin[bucket], plan.bucket_begin[bucket + 1]};
}

template <class R> static void queue_short_rows(Run *run, const Dot<R> &dot, Slice slice) {
    // These cost much the same each, so a slice is a run of them, which keeps the loads together.
    Span all = items_of(dot.plan, BUCKET_SHORT);
    Span share = slice.share_of(all.end - all.begin);
    Span items = {all.begin + share.begin, all.begin + share.end};
    if (items.begin < items.end) {
        run_note_kernel(run, "dot_short");
        launch(run, grid_for(run, items.end - items.begin), thread_kernel<R>, dot, items);
    }
}

template <class R> static void queue_long_rows(Run *run, const Dot<R> &dot, Slice slice) {
    const struct {
        Bucket bucket;
        const char *name;
        void (*kernel)(Dot<R>, Span, Slice);
    } buckets[] = {
        {BUCKET_SEARCH, "dot_search", warp_kernel<false, R>},
        {BUCKET_MERGE, "dot_merge", warp_kernel<true, R>},
        {BUCKET_DENSE, "dot_dense", warp_kernel<false, R>},
    };
    for (const auto &bucket : buckets) {
        Span items = items_of(dot.plan, bucket.bucket);
        uint64_t warps = divide_up(items.end - items.begin, slice.count);
        if (warps > 0) {
            run_note_kernel(run, bucket.name);
            launch(run, grid_for(run, warps * WARP_THREADS), bucket.kernel, dot, items, slice);
        }
    }
}

// The time goes on finding matches, not on the arithmetic, so the generic rings serve.
void queue_row_pairs(Run *run, const DotJob &job, Slice slice) {
    with_generic_ring(job.signature, [&](auto ring) {
        Dot<decltype(ring)> dot(job, ring);
        queue_short_rows(run, dot, slice);
        queue_long_rows(run, dot, slice);
    });
}
