// Sums a long row's terms into a cell of shared memory for each column that they reach.
#pragma once

#include "cuda/kernels/atomic.cuh"
#include "cuda/kernels/rows/window.cuh"

struct WindowJob {
    RowOperands operands;
    RowBatch batch;
    const WindowTask *tasks;
    const uint32_t *order;
    uint32_t columns; // In a window.
    Slice slice;

    __device__ uint64_t task_number() const {
        return order[uint64_t{blockIdx.x} * slice.count + slice.number];
    }
};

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
    Values<typename R::First> a_values;
    Values<typename R::Second> b_values;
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

template <class R>
__global__ void __launch_bounds__(WINDOW_THREADS, 1024 / WINDOW_THREADS)
    window_sum_kernel(RING_PARAMETERS parameters, WindowJob job, uint32_t room,
                      const uint64_t *entries_before, RowOutput output) {
    using T = typename R::Value;
    WindowSums<R> cells = {R(parameters), Values<typename R::First>(job.operands.a),
                           Values<typename R::Second>(job.operands.b), room};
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
