// Each row's best entries, ties by column. They stay in the order of their columns.
#include "cuda/common/assemble.cuh"
#include "cuda/common/slots.cuh"
#include "cuda/structure/structure.cuh"

constexpr uint64_t SHORT_ROW = 128;
constexpr int DIGIT_BITS = 8;
constexpr int LOADS_IN_FLIGHT = 4;
static_assert(1 << DIGIT_BITS == BLOCK_THREADS, "each thread looks after one digit");

template <class T> struct TopPerRow {
    View from;
    Values<T> values;
    bool ascending;
    uint64_t count;
    const uint64_t *offsets;
    uint32_t *kept_indices;
    T *kept_values; // Null for an iso matrix.

    // The lower, the better.
    __device__ uint64_t key(uint64_t slot) const {
        return scalar_sort_key(to_scalar(values[slot]), ascending);
    }

    __device__ void keep(uint64_t slot, uint64_t place) const {
        kept_indices[place] = view_column(&from, slot);
        if (kept_values) {
            kept_values[place] = values[slot];
        }
    }
};

// A warp for each short row. An entry's place is a count of those that beat it.
template <class T> static __global__ void short_rows_kernel(TopPerRow<T> job) {
    for (uint64_t position = warp_number(); position < job.from.stored_rows;
         position += warp_count()) {
        Span row = view_stored_row(&job.from, static_cast<uint32_t>(position));
        uint64_t length = row.end - row.begin;
        uint64_t place = job.offsets[position];
        for (uint64_t base = row.begin; base < row.end && length <= SHORT_ROW;
             base += WARP_THREADS) {
            uint64_t slot = min_u64(base + lane_number(), row.end - 1);
            uint64_t key = job.key(slot);
            uint64_t better = 0;
            for (uint64_t other = row.begin; other < row.end && length > job.count; other++) {
                better += other < slot ? job.key(other) <= key : job.key(other) < key;
            }
            bool is_kept = base + lane_number() < row.end && better < job.count;
            unsigned kept = __ballot_sync(ALL_LANES, is_kept);
            if (is_kept) {
                job.keep(slot, place + __popc(kept & lanes_before(lane_number())));
            }
            place += __popc(kept);
        }
    }
}

// Calls `visit` with the key of each of this thread's slots.
template <class T, class Visit>
static __device__ void for_each_key(const TopPerRow<T> &job, Span row, Visit visit) {
    for (uint64_t base = row.begin + threadIdx.x; base < row.end;
         base += LOADS_IN_FLIGHT * BLOCK_THREADS) {
        uint64_t keys[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            keys[i] = job.key(min_u64(base + i * BLOCK_THREADS, row.end - 1));
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            if (base + i * BLOCK_THREADS < row.end) {
                visit(keys[i]);
            }
        }
    }
}

// All keys below `low` are kept, and the first `wanted` of those from there to `high`.
struct KeyRange {
    uint64_t low;
    uint64_t high;
    uint32_t wanted;
    bool is_final;
};

// If every thread has a slot, the worst of their bests is no better than the last that is wanted.
template <class T> static __device__ KeyRange first_cut(const TopPerRow<T> &job, Span row) {
    uint64_t best = UINT64_MAX;
    uint64_t worst = 0;
    for_each_key(job, row, [&](uint64_t key) {
        best = min_u64(best, key);
        worst = max_u64(worst, key);
    });
    bool bests_suffice = job.count <= BLOCK_THREADS && row.end - row.begin >= BLOCK_THREADS;
    uint64_t low = block_reduce(best, [](uint64_t a, uint64_t b) { return min_u64(a, b); });
    uint64_t high = block_reduce(bests_suffice ? best : worst,
                                 [](uint64_t a, uint64_t b) { return max_u64(a, b); });
    return {low, high, static_cast<uint32_t>(job.count), low == high};
}

// One digit of a radix selection.
template <class T>
static __device__ KeyRange narrow(const TopPerRow<T> &job, Span row, KeyRange cut) {
    __shared__ uint32_t histogram[BLOCK_THREADS];
    __shared__ KeyRange narrowed;
    int shift = max(0, 64 - __clzll(static_cast<long long>(cut.high - cut.low)) - DIGIT_BITS);
    histogram[threadIdx.x] = 0;
    __syncthreads();
    for_each_key(job, row, [&](uint64_t key) {
        if (key >= cut.low && key <= cut.high) {
            atomicAdd(&histogram[(key - cut.low) >> shift], 1U);
        }
    });
    __syncthreads();
    uint32_t count = histogram[threadIdx.x];
    uint32_t better = block_exclusive_sum(count).before;
    if (better < cut.wanted && cut.wanted <= better + count) {
        uint64_t low = cut.low + (uint64_t{threadIdx.x} << shift);
        uint64_t high = low + min_u64((uint64_t{1} << shift) - 1, cut.high - low);
        narrowed = {low, high, cut.wanted - better, low == high || cut.wanted == better + count};
    }
    __syncthreads();
    return narrowed;
}

// Each thread has a few slots in a row. One sum counts the sure ones below and the tied ones above.
template <class T>
static __device__ void keep_within(const TopPerRow<T> &job, Span row, KeyRange cut,
                                   uint64_t place) {
    constexpr int THREAD_SLOTS = 8;
    constexpr uint32_t TIED = 1 << 16;
    for (uint64_t base = row.begin; base < row.end; base += THREAD_SLOTS * BLOCK_THREADS) {
        uint64_t first = base + threadIdx.x * THREAD_SLOTS;
        uint32_t kinds[THREAD_SLOTS];
        uint32_t counts = 0;
#pragma unroll
        for (int i = 0; i < THREAD_SLOTS; i++) {
            uint64_t key = job.key(min_u64(first + i, row.end - 1));
            bool is_tied = key <= cut.high && cut.wanted > 0;
            kinds[i] = first + i >= row.end ? 0 : key < cut.low ? 1 : is_tied ? TIED : 0;
            counts += kinds[i];
        }
        if (!__syncthreads_or(counts > 0)) {
            continue;
        }
        auto sums = block_exclusive_sum(counts);
#pragma unroll
        for (int i = 0; i < THREAD_SLOTS; i++) {
            uint32_t ties = sums.before / TIED;
            if (kinds[i] == 1 || (kinds[i] == TIED && ties < cut.wanted)) {
                job.keep(first + i, place + sums.before % TIED + min(ties, cut.wanted));
            }
            sums.before += kinds[i];
        }
        uint32_t ties_kept = min(sums.total / TIED, cut.wanted);
        place += sums.total % TIED + ties_kept;
        cut.wanted -= ties_kept;
    }
}

template <class T>
static __global__ void __launch_bounds__(BLOCK_THREADS)
    long_rows_kernel(TopPerRow<T> job, const uint32_t *positions) {
    uint32_t position = positions[blockIdx.x];
    Span row = view_stored_row(&job.from, position);
    KeyRange cut = row.end - row.begin <= job.count ? KeyRange{0, UINT64_MAX, UINT32_MAX, true}
                                                    : first_cut(job, row);
    while (!cut.is_final) {
        cut = narrow(job, row, cut);
    }
    keep_within(job, row, cut, job.offsets[position]);
}

static Array<uint32_t> find_long_rows(Run *run, View view) {
    Marks marks = mark(run, view.stored_rows, [=] __device__(uint64_t position) {
        return view_row_length(&view, position) > SHORT_ROW;
    });
    Array<uint32_t> positions(run, marks.total);
    uint32_t *listed = positions.data();
    for_each_marked(run, marks, [=] __device__(uint64_t position, uint64_t index) {
        listed[index] = static_cast<uint32_t>(position);
    });
    return positions;
}

static Array<uint64_t> kept_offsets(Run *run, View view, uint64_t count) {
    Array<uint64_t> offsets(run, view.stored_rows + uint64_t{1});
    uint64_t *lengths = offsets.data();
    for_each(run, offsets.size(), [=] __device__(uint64_t position) {
        bool is_row = position < view.stored_rows;
        lengths[position] = is_row ? min_u64(view_row_length(&view, position), count) : 0;
    });
    exclusive_sum(run, lengths, offsets.size());
    return offsets;
}

Matrix *cuda_top_per_row(Run *run, Matrix *matrix, uint64_t count, bool ascending) {
    View view = view_of(run, matrix, READ_ENTRIES);
    Array<uint64_t> offsets = kept_offsets(run, view, count);
    uint64_t entries = ok(run) ? read_back(run, offsets.data() + view.stored_rows) : 0;
    OwnedMatrix kept = matrix_with_offsets(run, matrix->type, matrix->cols, offsets, entries);
    uint32_t *indices = allocate<uint32_t>(run, kept.get(), COMPONENT_INDICES, entries);
    void *values = view.values ? allocate_values(run, kept.get()) : nullptr;
    Array<uint32_t> long_rows = find_long_rows(run, view);
    if (!ok(run)) {
        return nullptr;
    }
    kept->iso_value = matrix->iso_value;
    matrix_take_rows(kept.get(), matrix);
    with_ring_of_type(matrix->type, {}, [&](auto ring) {
        using T = typename decltype(ring)::Value;
        TopPerRow<T> job = {view,    Values<T>(view),         ascending, count, offsets.data(),
                            indices, static_cast<T *>(values)};
        if (entries > 0) {
            launch(run, grid_for(run, uint64_t{view.stored_rows} * WARP_THREADS),
                   short_rows_kernel<T>, job);
            launch(run, Grid{long_rows.size()}, long_rows_kernel<T>, job, long_rows.data());
        }
    });
    return finished(run, kept);
}
