#include "cuda/kernels/mxm/dot_pairs.cuh"

#include "cuda/mxm/dot.cuh"

static Span items_of(const DotPlan &plan, Bucket bucket) {
    return {plan.bucket_begin[bucket], plan.bucket_begin[bucket + 1]};
}

static void queue_short_rows(Run *run, const DotJob &job, Slice slice) {
    // These cost much the same each, so a slice is a run of them, which keeps the loads together.
    Span all = items_of(job.plan, BUCKET_SHORT);
    Span share = slice.share_of(all.end - all.begin);
    Span items = {all.begin + share.begin, all.begin + share.end};
    if (items.begin < items.end) {
        run_note_kernel(run, "dot_short");
        generic_kernel(run, TEMPLATE_DOT_SHORT, job.signature, INSTANCE(thread_kernel<R>))
            .launch(run, grid_for(run, items.end - items.begin), job, items);
    }
}

static void queue_long_rows(Run *run, const DotJob &job, Slice slice) {
    const struct {
        Bucket bucket;
        const char *name;
    } buckets[] = {
        {BUCKET_SEARCH, "dot_search"},
        {BUCKET_MERGE, "dot_merge"},
        {BUCKET_DENSE, "dot_dense"},
    };
    for (const auto &bucket : buckets) {
        Span items = items_of(job.plan, bucket.bucket);
        uint64_t warps = divide_up(items.end - items.begin, slice.count);
        if (warps > 0) {
            run_note_kernel(run, bucket.name);
            auto kernel = bucket.bucket == BUCKET_MERGE
                              ? generic_kernel(run, TEMPLATE_DOT_MERGE, job.signature,
                                               INSTANCE(warp_kernel<true, R>))
                              : generic_kernel(run, TEMPLATE_DOT_SEARCH, job.signature,
                                               INSTANCE(warp_kernel<false, R>));
            kernel.launch(run, grid_for(run, warps * WARP_THREADS), job, items, slice);
        }
    }
}

// The time goes on finding matches, not on the arithmetic, so the generic rings serve.
void queue_row_pairs(Run *run, const DotJob &job, Slice slice) {
    queue_short_rows(run, job, slice);
    queue_long_rows(run, job, slice);
}
