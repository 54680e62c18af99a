#include "cuda/kernels/mxm/dot_shared.cuh"

#include "cuda/mxm/dot.cuh"

void queue_shared_rows(Run *run, const DotJob &job, Slice slice) {
    if (job.plan.task_count == 0) {
        return;
    }
    run_note_kernel(run, "dot_shared_row");
    auto kernel =
        ring_kernel(run, TEMPLATE_DOT_SHARED, job.signature, INSTANCE(shared_row_kernel<R>));
    size_t state_bytes = size_holding<WindowState>(job.signature.output);
    uint32_t columns = WIDEST_WINDOW;
    while (columns > GROUP_BITS &&
           (columns / 2 >= job.a.cols ||
            state_bytes + SharedRow::bytes(columns) > dynamic_shared_limit(card_of(run)))) {
        columns /= 2;
    }
    Grid grid =
        resident_grid(run, kernel.function, TASK_ITEMS, state_bytes + SharedRow::bytes(columns));
    grid.blocks = min_u64(grid.blocks, job.plan.task_count);
    auto tasks_taken = Array<uint32_t>::zeroed(run, 1);
    kernel.launch(run, grid, job, columns, slice, tasks_taken.data());
}
