// A block's view of one row of a product, between two columns: its terms, and a bitmap in shared
// memory of the columns that they reach.
#pragma once

#include "cuda/kernels/rows/rows.cuh"

constexpr int WINDOW_THREADS = 512;
constexpr int WINDOW_WARPS = WINDOW_THREADS / WARP_THREADS;
constexpr int TERMS_IN_FLIGHT = 4;

// For 32 columns: which are reached, and how many before them are.
struct alignas(8) ColumnWord {
    uint32_t bits;
    uint32_t cell;
};

// The head of a block's shared memory. A round has an entry of A's row for each thread, and a
// segment of B's row for each of those. Its terms are numbered along the segments.
struct alignas(sizeof(uint4)) Round {
    uint64_t b_slot_of_term_0[WINDOW_THREADS];
    uint32_t end[WINDOW_THREADS];
    uint32_t next_column; // The first beyond the window that a term reaches.
};

struct RowTerm {
    uint64_t a_slot;
    uint64_t b_slot;
    uint32_t col;
};

struct Window {
    const RowOperands &operands;
    Round *round;
    ColumnWord *words;
    uint32_t most_columns;
    uint32_t row;
    Span a_slots;
    uint32_t begin;
    uint32_t end;
    uint32_t entries = 0;

    __device__ Window(const RowOperands &of, RowBatch batch, WindowTask task, uint32_t columns)
        : operands(of), round(reinterpret_cast<Round *>(dynamic_shared_memory)),
          words(reinterpret_cast<ColumnWord *>(round + 1)), most_columns(columns),
          begin(task.begin), end(task.begin) {
        auto position = static_cast<uint32_t>(batch.rows.begin + task.row);
        row = view_row_at(&operands.a, position);
        a_slots = view_stored_row(&operands.a, position);
    }

    static __host__ __device__ size_t bytes(uint32_t columns) {
        return sizeof(Round) + columns / WARP_THREADS * sizeof(ColumnWord);
    }

    __device__ uint32_t word_count() const {
        return (end - begin + WARP_THREADS - 1) / WARP_THREADS;
    }

    __device__ bool has_one_round() const {
        return a_slots.end - a_slots.begin <= WINDOW_THREADS;
    }

    // Sets up the round that starts at this slot of A, for the columns from `low` to below `high`.
    __device__ void cut_segments(uint64_t first_slot, uint32_t low, uint32_t high) const {
        const View &b = operands.b;
        Span segment = {};
        if (first_slot + threadIdx.x < a_slots.end) {
            Span whole = view_row(&b, operands.a.indices[first_slot + threadIdx.x]);
            segment =
                low == 0 && high == b.cols ? whole : clip_row(b.indices, whole, low, high - 1);
            if (segment.end < whole.end && high == end) {
                atomicMin(&round->next_column, b.indices[segment.end]);
            }
        }
        auto length = static_cast<uint32_t>(length_of(segment));
        uint32_t before = block_exclusive_sum(length).before;
        round->b_slot_of_term_0[threadIdx.x] = segment.begin - before;
        round->end[threadIdx.x] = before + length;
        __syncthreads();
    }

    // Each warp takes an even share of the round's terms. `load` is called for several terms before
    // `use` is given what it returned.
    template <class Load, class Use>
    __device__ void for_each_term(uint64_t first_slot, Load load, Use use) const {
        uint32_t total = round->end[WINDOW_THREADS - 1];
        uint32_t share = (total + WINDOW_THREADS - 1) / WINDOW_THREADS * WARP_THREADS;
        uint32_t first = threadIdx.x / WARP_THREADS * share;
        uint32_t stop = min(first + share, total);
        uint32_t number = first + lane_number();
        auto segment = static_cast<uint32_t>(
            number < stop ? lower_bound_u32(round->end, 0, WINDOW_THREADS, number + 1) : 0);
        uint32_t segment_end = round->end[segment];
        uint64_t b_base = round->b_slot_of_term_0[segment];
        for (; number < stop; number += TERMS_IN_FLIGHT * WARP_THREADS) {
            uint32_t cols[TERMS_IN_FLIGHT];
            decltype(load(RowTerm{})) loaded[TERMS_IN_FLIGHT];
#pragma unroll
            for (int i = 0; i < TERMS_IN_FLIGHT; i++) {
                uint32_t term = min(number + i * WARP_THREADS, stop - 1);
                while (segment_end <= term) {
                    segment++;
                    segment_end = round->end[segment];
                    b_base = round->b_slot_of_term_0[segment];
                }
                cols[i] = operands.b.indices[b_base + term];
                loaded[i] = load(RowTerm{first_slot + segment, b_base + term, cols[i]});
            }
#pragma unroll
            for (int i = 0; i < TERMS_IN_FLIGHT; i++) {
                if (number + i * WARP_THREADS < stop) {
                    use(cols[i] - begin, loaded[i]);
                }
            }
        }
        __syncthreads();
    }

    __device__ void mark_columns() const {
        for (uint32_t word = threadIdx.x; word < word_count(); word += WINDOW_THREADS) {
            words[word] = {};
        }
        for (uint64_t slot = a_slots.begin; slot < a_slots.end; slot += WINDOW_THREADS) {
            cut_segments(slot, begin, end);
            for_each_term(
                slot, [](RowTerm) { return 0; },
                [&](uint32_t offset, int) {
                    atomicOr(&words[offset / WARP_THREADS].bits, 1U << offset % WARP_THREADS);
                });
        }
    }

    __device__ uint32_t allowed_bits(Span mask_row, uint32_t word) const {
        uint32_t bits = words[word].bits;
        for (uint32_t rest = bits; rest != 0; rest &= rest - 1) {
            int bit = __ffs(static_cast<int>(rest)) - 1;
            if (!operands.allows(mask_row, begin + word * WARP_THREADS + bit)) {
                bits ^= 1U << bit;
            }
        }
        return bits;
    }

    // Applies the mask and counts the entries. Each thread has a run of words, of an odd length so
    // that their banks differ.
    __device__ void number_columns() {
        uint32_t run = (word_count() + WINDOW_THREADS - 1) / WINDOW_THREADS | 1;
        uint32_t first = threadIdx.x * run;
        uint32_t stop = min(first + run, word_count());
        Span mask_row = operands.mask_row(row);
        uint32_t count = 0;
        for (uint32_t word = first; word < stop; word++) {
            if (operands.is_masked) {
                words[word].bits = allowed_bits(mask_row, word);
            }
            count += __popc(words[word].bits);
        }
        auto sums = block_exclusive_sum(count);
        for (uint32_t word = first; word < stop; word++) {
            words[word].cell = sums.before;
            sums.before += __popc(words[word].bits);
        }
        entries = sums.total;
        __syncthreads();
    }

    // Moves on to the next columns that the task has, and returns whether there are any.
    __device__ bool advance(WindowTask task) {
        begin = end == task.begin ? task.begin : round->next_column;
        if (begin >= task.end) {
            return false;
        }
        end = begin + min(most_columns, task.end - begin);
        __syncthreads();
        if (threadIdx.x == 0) {
            round->next_column = NO_INDEX;
        }
        __syncthreads();
        mark_columns();
        number_columns();
        return true;
    }
};
