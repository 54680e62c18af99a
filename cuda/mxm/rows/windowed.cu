// Long rows. A block marks the columns that a row reaches, a window at a time. A column's place
// among those is then its cell in a dense accumulator in shared memory, and its place in the row.
#include "cuda/common/atomic.cuh"
#include "cuda/mxm/rows/window.cuh"

constexpr uint64_t STEPS_PER_TERM = 8;

struct WindowJob {
    RowOperands operands;
    RowBatch batch;
    const WindowTask *tasks;
    uint32_t columns; // In a window.
    Slice slice;

    __device__ uint64_t task_number() const {
        return uint64_t{blockIdx.x} * slice.count + slice.number;
    }
};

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
                           const Array<WindowTask> &tasks, Queue queue) {
    WindowJob job = {operands, batch, tasks.data(), window_columns(run, operands.b.cols), {}};
    in_slices(run, (batch.terms.end - batch.terms.begin) * STEPS_PER_TERM, [&](Slice slice) {
        job.slice = slice;
        uint64_t blocks = (tasks.size() + slice.count - 1 - slice.number) / slice.count;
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
    WindowTasks all = {list_tasks(run, operands, batch, rows, count), {}};
    all.entries_before = Array<uint64_t>(run, all.tasks.size());
    run->progress_depth++;
    for_each_slice(run, operands, batch, all.tasks, [&](Grid grid, const WindowJob &job) {
        launch(run, grid, count_kernel, job, all.entries_before.data(), lengths);
    });
    run->progress_depth--;
    exclusive_sum(run, all.entries_before.data(), all.tasks.size());
    return all;
}

// A run of a window's words whose entries fit the cells.
struct WordRange {
    uint32_t first_word;
    uint32_t end_word;
    uint32_t first_cell;
    uint32_t entries;
};

static __device__ WordRange chunk_from(const Window &window, uint32_t first_word, uint32_t room) {
    uint32_t first_cell = window.words[first_word].cell;
    if (window.entries - first_cell <= room) {
        return {first_word, window.word_count(), first_cell, window.entries - first_cell};
    }
    uint32_t fits = first_word + 1;
    for (uint32_t beyond = window.word_count(); beyond - fits > 1;) {
        uint32_t middle = (fits + beyond) / 2;
        (window.words[middle].cell - first_cell <= room ? fits : beyond) = middle;
    }
    return {first_word, fits, first_cell, window.words[fits].cell - first_cell};
}

// Through shared memory, so that the writes coalesce.
static __device__ void write_columns(const Window &window, WordRange chunk, uint32_t *staged,
                                     uint32_t *indices) {
    for (uint32_t i = chunk.first_word + threadIdx.x; i < chunk.end_word; i += WINDOW_THREADS) {
        ColumnWord word = window.words[i];
        for (uint32_t place = word.cell - chunk.first_cell; word.bits != 0; place++) {
            staged[place] =
                window.begin + i * WARP_THREADS + __ffs(static_cast<int>(word.bits)) - 1;
            word.bits &= word.bits - 1;
        }
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < chunk.entries; i += WINDOW_THREADS) {
        __stcs(indices + i, staged[i]);
    }
    __syncthreads();
}

template <class R> struct WindowSums {
    using T = typename R::Value;
    R ring;
    Values<typename R::Input> a_values;
    Values<typename R::Input> b_values;
    uint32_t room;

    __device__ void add_round(const Window &window, uint64_t first_slot, WordRange chunk,
                              Word<T> *cells) const {
        window.for_each_term(
            first_slot,
            [&](RowTerm term) {
                uint32_t k = R::NEEDS_POSITIONS ? window.operands.a.indices[term.a_slot] : 0;
                return ring.times(a_values[term.a_slot], b_values[term.b_slot],
                                  {window.row, k, term.col});
            },
            [&](uint32_t offset, T term) {
                ColumnWord word = window.words[offset / WARP_THREADS];
                int bit = offset % WARP_THREADS;
                if (word.bits >> bit & 1) {
                    uint32_t cell = word.cell + __popc(word.bits & lanes_before(bit));
                    atomic_plus(ring, cells + cell - chunk.first_cell, term);
                }
            });
    }

    // Moves the cells into the sums. What rounding leaves out stays in its cell, so the error does
    // not grow with the number of rounds.
    __device__ void flush(WordRange chunk, bool is_first, Word<T> *cells, T *sums) const {
        for (uint32_t i = threadIdx.x; i < chunk.entries; i += WINDOW_THREADS) {
            T sum = from_word<T>(cells[i]);
            T lost = {};
            if (!is_first) {
                T term = sum;
                sum = sums[i];
                ring.accumulate(sum, lost, term);
            }
            sums[i] = sum;
            cells[i] = to_word(lost);
        }
    }

    __device__ void sum_chunk(const Window &window, WordRange chunk, Word<T> *cells,
                              T *sums) const {
        for (uint32_t i = threadIdx.x; i < chunk.entries; i += WINDOW_THREADS) {
            cells[i] = empty_sum(ring);
        }
        __syncthreads();
        uint32_t low = window.begin + chunk.first_word * WARP_THREADS;
        uint32_t high = min(window.begin + chunk.end_word * WARP_THREADS, window.end);
        bool is_cut = window.has_one_round() && low == window.begin && high == window.end;
        Span slots = window.a_slots;
        for (uint64_t slot = slots.begin; slot < slots.end; slot += WINDOW_THREADS) {
            if (!is_cut) {
                window.cut_segments(slot, low, high);
            }
            add_round(window, slot, chunk, cells);
            if (ring.loses_bits() || slot + WINDOW_THREADS >= slots.end) {
                flush(chunk, slot == slots.begin || !ring.loses_bits(), cells, sums);
            }
        }
        __syncthreads();
    }
};

template <class R, class T = typename R::Value>
static __global__ void __launch_bounds__(WINDOW_THREADS, 1024 / WINDOW_THREADS)
    window_sum_kernel(WindowJob job, WindowSums<R> cells, const uint64_t *entries_before,
                      RowOutput output) {
    WindowTask task = job.tasks[job.task_number()];
    Window window(job.operands, job.batch, task, job.columns);
    void *memory = window.words + job.columns / WARP_THREADS;
    uint64_t out = output.offsets[task.row] + entries_before[job.task_number()] -
                   entries_before[task.first_of_row];
    while (window.advance(task)) {
        for (uint32_t word = 0; window.entries > 0 && word < window.word_count();) {
            WordRange chunk = chunk_from(window, word, cells.room);
            write_columns(window, chunk, static_cast<uint32_t *>(memory), output.indices + out);
            cells.sum_chunk(window, chunk, static_cast<Word<T> *>(memory),
                            static_cast<T *>(output.values) + out);
            out += chunk.entries;
            word = chunk.end_word;
        }
    }
}

template <class R, class In = typename R::Input>
static void queue_sums(Run *run, R ring, Grid grid, const WindowJob &job, const WindowTasks &all,
                       RowOutput output) {
    // Two blocks share a multiprocessor, so that one works while the other waits at a barrier.
    size_t cell_bytes = sizeof(Word<typename R::Value>);
    size_t block_bytes = dynamic_shared_limit(card_of(run)) / 2;
    uint64_t spare = block_bytes - min_u64(block_bytes, grid.shared_bytes);
    uint64_t room = min_u64(max_u64(spare / cell_bytes, WINDOW_THREADS), job.columns);
    grid.shared_bytes += room * cell_bytes;
    WindowSums<R> cells = {ring, Values<In>(job.operands.a), Values<In>(job.operands.b),
                           static_cast<uint32_t>(room)};
    launch(run, grid, window_sum_kernel<R>, job, cells, all.entries_before.data(), output);
}

void sum_by_windows(Run *run, const RowOperands &operands, RowBatch batch, const WindowTasks &all,
                    RowOutput output) {
    if (all.tasks.size() == 0) {
        return;
    }
    for_each_slice(run, operands, batch, all.tasks, [&](Grid grid, const WindowJob &job) {
        with_ring(operands.signature, [&](auto ring) {
            if constexpr (decltype(ring)::HAS_ATOMIC) {
                queue_sums(run, ring, grid, job, all, output);
            }
        });
    });
}
