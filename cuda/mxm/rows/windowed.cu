// Long rows. A block marks the columns that a row reaches, a window at a time. A column's place
// among those is then its cell in a dense accumulator in shared memory, and its place in the row.
#include <type_traits>

#include "cuda/kernels/rows/window_sums.cuh"
#include "cuda/mxm/rows/rows.cuh"

constexpr uint64_t STEPS_PER_TERM = 8;

// A row with very many terms is divided by columns, while each part still has several for each of
// the segments that it must cut.
static __device__ uint64_t parts_of_row(const RowOperands &operands, uint64_t position) {
    constexpr uint64_t TASK_TERMS = 1 << 19;
    constexpr uint64_t LEAST_SEGMENT = 8;
    uint64_t terms = operands.terms_of_row(position);
    uint64_t least = max_u64(TASK_TERMS, LEAST_SEGMENT * view_row_length(&operands.a, position));
    return min_u64(divide_up(terms, least), operands.b.cols);
}

static Array<WindowTask> list_tasks(Run *run, RowOperands operands, RowBatch batch,
                                    const uint32_t *rows, uint64_t count) {
    Array<uint64_t> firsts(run, count + 1);
    uint64_t *first = firsts.data();
    for_each(run, firsts.size(), [=] __device__(uint64_t i) {
        first[i] = i < count ? parts_of_row(operands, batch.rows.begin + rows[i]) : 0;
    });
    exclusive_sum(run, first, firsts.size());
    Array<WindowTask> tasks(run, ok(run) ? read_back(run, first + count) : 0);
    WindowTask *task = tasks.data();
    for_each(run, tasks.size(), [=] __device__(uint64_t number) {
        uint64_t i = lower_bound_u64(first, 0, count, number + 1) - 1;
        uint64_t part = number - first[i];
        uint64_t parts = first[i + 1] - first[i];
        task[number] = {rows[i], static_cast<uint32_t>(first[i]),
                        static_cast<uint32_t>(operands.b.cols * part / parts),
                        static_cast<uint32_t>(operands.b.cols * (part + 1) / parts)};
    });
    return tasks;
}

// Blocks start in this order, so that a launch does not end waiting for a long task begun late.
static Array<uint32_t> longest_first(Run *run, RowOperands operands, RowBatch batch,
                                     const Array<WindowTask> &tasks) {
    constexpr int KEY_BITS = 8;
    constexpr uint64_t LAST_KEY = (1 << KEY_BITS) - 1;
    constexpr double TERMS_PER_KEY = 1 << 13;
    Array<uint32_t> keys(run, tasks.size());
    Array<uint32_t> order(run, tasks.size());
    uint32_t *key = keys.data();
    uint32_t *number = order.data();
    const WindowTask *task = tasks.data();
    for_each(run, tasks.size(), [=] __device__(uint64_t i) {
        double share = static_cast<double>(task[i].end - task[i].begin) / operands.b.cols;
        double terms =
            share * static_cast<double>(operands.terms_of_row(batch.rows.begin + task[i].row));
        key[i] = static_cast<uint32_t>(
            LAST_KEY - min_u64(static_cast<uint64_t>(terms / TERMS_PER_KEY), LAST_KEY));
        number[i] = static_cast<uint32_t>(i);
    });
    sort_pairs(run, keys, order, KEY_BITS);
    return order;
}

// No wider than the matrix, and leaving room for cells.
static uint32_t window_columns(const Run *run, uint32_t cols) {
    uint32_t columns = WINDOW_COLUMNS;
    while (columns > 2 * WARP_THREADS &&
           (columns / 2 >= cols ||
            Window::bytes(columns) > dynamic_shared_limit(card_of(run)) * 2 / 3)) {
        columns /= 2;
    }
    return columns;
}

template <class Queue>
static void for_each_slice(Run *run, const RowOperands &operands, RowBatch batch,
                           const WindowTasks &all, Queue queue) {
    WindowJob job = {
        operands, batch, all.tasks.data(), all.order.data(), window_columns(run, operands.b.cols),
        {}};
    in_slices(run, (batch.terms.end - batch.terms.begin) * STEPS_PER_TERM, [&](Slice slice) {
        job.slice = slice;
        uint64_t blocks = (all.tasks.size() + slice.count - 1 - slice.number) / slice.count;
        queue(Grid{blocks, WINDOW_THREADS, Window::bytes(job.columns)}, job);
    });
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
constexpr int COUNTING_THREADS = 1024; // All that one of Turing's multiprocessors holds.
#else
constexpr int COUNTING_THREADS = 1536;
#endif

static __global__ void __launch_bounds__(WINDOW_THREADS, COUNTING_THREADS / WINDOW_THREADS)
    count_kernel(WindowJob job, uint64_t *task_entries, uint64_t *lengths) {
    WindowTask task = job.tasks[job.task_number()];
    Window window(job.operands, job.batch, task, job.columns);
    Counter entries = 0;
    while (window.advance(task)) {
        entries += window.entries;
    }
    if (threadIdx.x == 0) {
        task_entries[job.task_number()] = entries;
        atomicAdd(reinterpret_cast<Counter *>(lengths + task.row), entries);
    }
}

WindowTasks count_by_windows(Run *run, const RowOperands &operands, RowBatch batch,
                             const uint32_t *rows, uint64_t count, uint64_t *lengths) {
    if (count == 0) {
        return {};
    }
    run_note_kernel(run, "rows_window");
    WindowTasks all = {list_tasks(run, operands, batch, rows, count), {}, {}};
    all.order = longest_first(run, operands, batch, all.tasks);
    all.entries_before = Array<uint64_t>(run, all.tasks.size());
    run->progress_depth++;
    for_each_slice(run, operands, batch, all, [&](Grid grid, const WindowJob &job) {
        launch(run, grid, count_kernel, job, all.entries_before.data(), lengths);
    });
    run->progress_depth--;
    exclusive_sum(run, all.entries_before.data(), all.tasks.size());
    return all;
}

// A ring with no atomic never comes here, so it is given some instance that exists anyway.
template <class R>
using Windowed = std::conditional_t<R::HAS_ATOMIC, R, BuiltInRing<TYPE_BOOL, TYPE_BOOL>>;

static void queue_sums(Run *run, Grid grid, const WindowJob &job, const WindowTasks &all,
                       RowOutput output) {
    const Signature &signature = job.operands.signature;
    // Two blocks share a multiprocessor, so that one works while the other waits at a barrier.
    size_t cell_bytes = word_size(signature.output);
    size_t block_bytes = dynamic_shared_limit(card_of(run)) / 2;
    uint64_t spare = block_bytes - min_u64(block_bytes, grid.shared_bytes);
    uint64_t room = min_u64(max_u64(spare / cell_bytes, WINDOW_THREADS), job.columns);
    grid.shared_bytes += room * cell_bytes;
    ring_kernel(run, TEMPLATE_ROWS_WINDOW, signature, INSTANCE(window_sum_kernel<Windowed<R>>))
        .launch(run, grid, job, static_cast<uint32_t>(room), all.entries_before.data(), output);
}

void sum_by_windows(Run *run, const RowOperands &operands, RowBatch batch, const WindowTasks &all,
                    RowOutput output) {
    if (all.tasks.size() == 0) {
        return;
    }
    for_each_slice(run, operands, batch, all, [&](Grid grid, const WindowJob &job) {
        queue_sums(run, grid, job, all, output);
    });
}
