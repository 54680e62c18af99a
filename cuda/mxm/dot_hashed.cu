#include "cuda/kernels/mxm/dot_hashed.cuh"

#include "cuda/mxm/dot.cuh"

void queue_hashed_rows(Run *run, const DotJob &job, Slice slice) {
    uint64_t blocks = (job.plan.hashed_task_count + slice.count - 1 - slice.number) / slice.count;
    if (blocks == 0) {
        return;
    }
    run_note_kernel(run, "dot_hashed_row");
    bool has_places = job.a.values || job.b.values;
    size_t table_bytes = HASHED_CELLS * (sizeof(uint32_t) + (has_places ? sizeof(uint16_t) : 0));
    Grid grid = {blocks, HASHED_TASK_ITEMS,
                 size_holding<HashedState>(job.signature.output) + table_bytes};
    ring_kernel(run, TEMPLATE_DOT_HASHED, job.signature, INSTANCE(hashed_row_kernel<R>))
        .launch(run, grid, job, slice, has_places);
}
