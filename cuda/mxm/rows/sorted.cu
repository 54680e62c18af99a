// Short rows. A team of threads sorts a row's terms by column in its registers, and notes their
// order. That does not depend on the ring. A second kernel multiplies in that order, and sums each
// run of one column with no atomics.
#include "cuda/kernels/rows/sorted.cuh"

#include <algorithm>

#include "cuda/kernels/pack.cuh"
#include "cuda/mxm/rows/rows.cuh"

constexpr int THREAD_TERMS = LEAST_SORTED;
static_assert(MOST_SORTED == THREAD_TERMS * BLOCK_THREADS, "the largest team is a block");

// A key is a column above the term's number, and all ones where there is no term.
template <class Key> struct SortingGroup {
    int size;
    int member;
    Key keys[THREAD_TERMS];

    __device__ void put_in_order(int first, int second) {
        Key lesser = min(keys[first], keys[second]);
        keys[second] = max(keys[first], keys[second]);
        keys[first] = lesser;
    }

    // Sorts runs of `length` keys that rise and then fall.
    template <int LENGTH> __device__ void merge_own() {
#pragma unroll
        for (int stride = LENGTH / 2; stride > 0; stride /= 2) {
#pragma unroll
            for (int i = 0; i < THREAD_TERMS; i++) {
                if (!(i & stride)) {
                    put_in_order(i, i + stride);
                }
            }
        }
    }

    template <int LENGTH> __device__ void sort_own() {
        if constexpr (LENGTH > 1) {
            sort_own<LENGTH / 2>();
#pragma unroll
            for (int i = 0; i < THREAD_TERMS; i++) {
                if (!(i & LENGTH / 2)) {
                    put_in_order(i, i ^ (LENGTH - 1));
                }
            }
            merge_own<LENGTH / 2>();
        }
    }

    // Meets the keys of the thread whose number differs in the bits of `flipped`.
    template <bool REVERSED> __device__ void meet(int flipped, Key *exchange) {
        Key theirs[THREAD_TERMS];
        if (flipped < WARP_THREADS) {
#pragma unroll
            for (int i = 0; i < THREAD_TERMS; i++) {
                theirs[i] = shuffle_xor(keys[i], flipped);
            }
        } else {
#pragma unroll
            for (int i = 0; i < THREAD_TERMS; i++) {
                exchange[i * BLOCK_THREADS + threadIdx.x] = keys[i];
            }
            __syncthreads();
#pragma unroll
            for (int i = 0; i < THREAD_TERMS; i++) {
                theirs[i] = exchange[i * BLOCK_THREADS + (threadIdx.x ^ flipped)];
            }
            __syncthreads();
        }
        bool is_lower = member < (member ^ flipped);
#pragma unroll
        for (int i = 0; i < THREAD_TERMS; i++) {
            Key other = theirs[REVERSED ? THREAD_TERMS - 1 - i : i];
            keys[i] = is_lower ? min(keys[i], other) : max(keys[i], other);
        }
    }

    // A bitonic sort.
    __device__ void sort(Key *exchange) {
        sort_own<THREAD_TERMS>();
        for (int threads = 2; threads <= size; threads *= 2) {
            meet<true>(threads - 1, exchange);
            for (int stride = threads / 4; stride > 0; stride /= 2) {
                meet<false>(stride, exchange);
            }
            merge_own<THREAD_TERMS>();
        }
    }
};

// Fills in a thread's keys, and notes its terms.
template <class Key>
static __device__ void list_terms(const RowOperands &operands, uint32_t position, int number_bits,
                                  SortingGroup<Key> &team, uint32_t *notes) {
    Span slots = view_stored_row(&operands.a, position);
    const uint64_t *before = operands.terms_before + slots.begin;
    auto length = static_cast<uint32_t>(slots.end - slots.begin);
    uint32_t first = team.member * THREAD_TERMS;
    auto count = static_cast<uint32_t>(before[length] - before[0]);
    if (first >= count) {
        return;
    }
    Span mask_row = operands.mask_row(view_row_at(&operands.a, position));
    auto a_place =
        static_cast<uint32_t>(lower_bound_u64(before, 0, length, before[0] + first + 1) - 1);
    auto b_place = static_cast<uint32_t>(before[0] + first - before[a_place]);
    Span b_row = view_row(&operands.b, operands.a.indices[slots.begin + a_place]);
    uint32_t cols[THREAD_TERMS];
#pragma unroll
    for (int i = 0; i < THREAD_TERMS; i++) {
        if (first + i < count) {
            for (; b_row.begin + b_place == b_row.end; b_place = 0) {
                a_place++;
                b_row = view_row(&operands.b, operands.a.indices[slots.begin + a_place]);
            }
            cols[i] = operands.b.indices[b_row.begin + b_place];
            notes[i * BLOCK_THREADS + threadIdx.x] = (a_place << B_PLACE_BITS | b_place) << 1;
            b_place++;
        }
    }
#pragma unroll
    for (int i = 0; i < THREAD_TERMS; i++) {
        if (first + i < count && operands.allows(mask_row, cols[i])) {
            team.keys[i] = Key{cols[i]} << number_bits | (first + i);
        }
    }
}

// Writes a thread's terms in their sorted order, and returns how many of them end a column.
template <class Key>
static __device__ uint32_t write_order(const SortingGroup<Key> &team, Key following,
                                       int number_bits, const uint32_t *notes, uint32_t *order) {
    constexpr int PACKED = PACK_ITEMS<uint32_t>;
    const uint32_t *of_team = notes + threadIdx.x - team.member;
    uint32_t ends = 0;
#pragma unroll
    for (int first = 0; first < THREAD_TERMS; first += PACKED) {
        Pack<uint32_t, PACKED> pack;
#pragma unroll
        for (int i = first; i < first + PACKED; i++) {
            Key key = team.keys[i];
            Key next = i + 1 < THREAD_TERMS ? team.keys[(i + 1) % THREAD_TERMS] : following;
            uint32_t number = static_cast<uint32_t>(key) & ((1U << number_bits) - 1);
            uint32_t note = of_team[number % THREAD_TERMS * BLOCK_THREADS + number / THREAD_TERMS];
            bool is_last = key >> number_bits != next >> number_bits;
            pack.item[i - first] = key == ~Key{0} ? NO_TERM : note | is_last;
            ends += is_last;
        }
        *reinterpret_cast<Pack<uint32_t, PACKED> *>(order + first) = pack;
    }
    return ends;
}

template <class Key>
static __global__ void __launch_bounds__(BLOCK_THREADS)
    order_kernel(RowOperands operands, RowBatch batch, SortedRows sorted, uint64_t *lengths) {
    __shared__ Key first_keys[BLOCK_THREADS];
    uint32_t *notes = reinterpret_cast<uint32_t *>(dynamic_shared_memory);
    SortingGroup<Key> team;
    team.size = 1 << sorted.size_class;
    team.member = threadIdx.x % team.size;
#pragma unroll
    for (Key &key : team.keys) {
        key = ~Key{0};
    }
    int number_bits = bits_for(THREAD_TERMS) + sorted.size_class;
    uint64_t item = thread_number() >> sorted.size_class;
    uint32_t row = item < sorted.count ? sorted.rows[item] : NO_INDEX;
    if (row != NO_INDEX) {
        list_terms(operands, static_cast<uint32_t>(batch.rows.begin + row), number_bits, team,
                   notes);
    }
    team.sort(reinterpret_cast<Key *>(notes + MOST_SORTED));

    first_keys[threadIdx.x] = team.keys[0];
    __syncthreads();
    Key following = team.member + 1 < team.size ? first_keys[threadIdx.x + 1] : ~Key{0};
    uint32_t ends = row == NO_INDEX ? 0
                                    : write_order(team, following, number_bits, notes,
                                                  sorted.order + thread_number() * THREAD_TERMS);
    for (int distance = min(team.size, WARP_THREADS) / 2; distance > 0; distance /= 2) {
        ends += shuffle_xor(ends, distance);
    }
    if (ends > 0 && team.member % WARP_THREADS == 0) {
        atomicAdd(reinterpret_cast<Counter *>(lengths + row), Counter{ends});
    }
}

template <class Key>
static void queue_order(Run *run, const RowOperands &operands, RowBatch batch, SortedRows rows,
                        uint64_t *lengths) {
    bool spans_warps = 1 << rows.size_class > WARP_THREADS;
    Grid grid = {divide_up(rows.count << rows.size_class, BLOCK_THREADS), BLOCK_THREADS,
                 MOST_SORTED * (sizeof(uint32_t) + (spans_warps ? sizeof(Key) : 0))};
    launch(run, grid, order_kernel<Key>, operands, batch, rows, lengths);
}

void order_terms(Run *run, const RowOperands &operands, RowBatch batch, SortedRows rows,
                 uint64_t *lengths) {
    run_note_kernel(run, "rows_sorted");
    uint64_t keys = (operands.b.cols + uint64_t{1}) * (LEAST_SORTED << rows.size_class);
    if (bits_for(keys) <= 32) {
        queue_order<unsigned>(run, operands, batch, rows, lengths);
    } else {
        queue_order<unsigned long long>(run, operands, batch, rows, lengths);
    }
}

void sum_ordered_terms(Run *run, const RowOperands &operands, RowBatch batch, SortedRows rows,
                       RowOutput output) {
    constexpr int TURNS = 8;
    constexpr int LEAST_LANES = 4;
    int lanes = std::clamp(static_cast<int>(LEAST_SORTED << rows.size_class) / TURNS, LEAST_LANES,
                           WARP_THREADS);
    OrderedSums job = {operands.a, operands.b, batch.rows.begin, rows, output, lanes};
    ring_kernel(run, TEMPLATE_ROWS_SORTED, operands.signature, INSTANCE(ordered_sum_kernel<R>))
        .launch(run, Grid{divide_up(rows.count * lanes, BLOCK_THREADS)}, job);
}
