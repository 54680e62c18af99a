// Picking the entries that a client asked for, so that only those leave the device.
#include "cuda/common/assemble.cuh"
#include "cuda/common/slots.cuh"
#include "cuda/structure/structure.cuh"

// `slots` lists the slots to take; if null they are the `count` from `first`.
static bool download_entries(Run *run, View view, const uint64_t *slots, uint64_t first,
                             uint64_t count, Entries *entries) {
    Array<uint32_t> rows(run, count);
    Array<uint32_t> cols(run, count);
    Array<char> values(run, count * type_size(view.type));
    uint32_t *row = rows.data();
    uint32_t *col = cols.data();
    void *value = values.data();
    for_each(run, count, [=] __device__(uint64_t i) {
        uint64_t slot = slots ? slots[i] : first + i;
        row[i] = view_row_at(&view, view_position_holding(&view, slot));
        col[i] = view_column(&view, slot);
        scalar_store(view_value(&view, slot), value, i);
    });
    return ok(run) && entries_allocate(run, entries, count, view.type) &&
           copy_to_host(run, entries->rows, row, count * sizeof *row) &&
           copy_to_host(run, entries->cols, col, count * sizeof *col) &&
           copy_to_host(run, entries->values, value, values.size());
}

bool cuda_entries(Run *run, Matrix *matrix, uint64_t first, uint64_t count, Entries *entries) {
    View view = view_of(run, matrix, READ_ENTRIES);
    if (matrix->entries == matrix_slots(matrix)) {
        return download_entries(run, view, nullptr, first, count, entries);
    }
    Marks present =
        mark(run, view.slots, [=] __device__(uint64_t slot) { return view.bitmap[slot] != 0; });
    Array<uint64_t> slots(run, count);
    uint64_t *taken = slots.data();
    for_each_marked(run, present, [=] __device__(uint64_t slot, uint64_t index) {
        if (index >= first && index - first < count) {
            taken[index - first] = slot;
        }
    });
    return download_entries(run, view, taken, 0, count, entries);
}

struct SortKeys {
    View view;
    bool ascending;

    __device__ uint64_t operator()(uint64_t slot) const {
        return scalar_sort_key(view_value(&view, slot), ascending);
    }
};

constexpr int KEY_BITS = 64;
constexpr int DIGIT_BITS = 8;
constexpr int DIGITS = 1 << DIGIT_BITS;
static_assert(DIGITS == BLOCK_THREADS, "each thread looks after one digit");

// A radix selection, which finds the key of the last wanted entry a digit at a time.
struct Threshold {
    uint64_t key;
    uint64_t better; // Entries known to sort before it.
    Counter histogram[DIGITS];
};

static __global__ void count_digits(SortKeys keys, int shift, Threshold *threshold) {
    __shared__ uint32_t histogram[DIGITS];
    histogram[threadIdx.x] = 0;
    __syncthreads();
    uint64_t prefix = threshold->key >> shift >> DIGIT_BITS;
    for (uint64_t slot = thread_number(); slot < keys.view.slots; slot += thread_count()) {
        uint64_t key = keys(slot) >> shift;
        if (view_present(&keys.view, slot) && key >> DIGIT_BITS == prefix) {
            atomicAdd(&histogram[key % DIGITS], 1U);
        }
    }
    __syncthreads();
    if (histogram[threadIdx.x] > 0) {
        atomicAdd(&threshold->histogram[threadIdx.x], Counter{histogram[threadIdx.x]});
    }
}

static __global__ void choose_digit(uint64_t wanted, int shift, Threshold *threshold) {
    __shared__ Counter histogram[DIGITS];
    uint64_t better = threshold->better;
    histogram[threadIdx.x] = threshold->histogram[threadIdx.x];
    threshold->histogram[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned digit = 0; digit < threadIdx.x; digit++) {
        better += histogram[digit];
    }
    if (better < wanted && wanted <= better + histogram[threadIdx.x]) {
        threshold->key |= uint64_t{threadIdx.x} << shift;
        threshold->better = better;
    }
}

static Marks mark_best(Run *run, SortKeys keys, uint64_t count) {
    auto selection = Array<Threshold>::zeroed(run, 1);
    Threshold *threshold = selection.data();
    Grid grid = grid_for(run, divide_up(keys.view.slots, 16));
    for (int shift = KEY_BITS - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        launch(run, grid, count_digits, keys, shift, threshold);
        launch(run, Grid{1}, choose_digit, count, shift, threshold);
    }
    Marks tied = mark(run, keys.view.slots, [=] __device__(uint64_t slot) {
        return view_present(&keys.view, slot) && keys(slot) == threshold->key;
    });
    MarkView ties = tied.view();
    return mark(run, keys.view.slots, [=] __device__(uint64_t slot) {
        if (ties.has(slot)) {
            return threshold->better + ties.before(slot) < count;
        }
        return view_present(&keys.view, slot) && keys(slot) < threshold->key;
    });
}

bool cuda_top(Run *run, Matrix *matrix, uint64_t count, bool ascending, Entries *entries) {
    SortKeys key_of = {view_of(run, matrix, READ_ENTRIES), ascending};
    Marks best = mark_best(run, key_of, count);
    Array<uint64_t> keys(run, count);
    Array<uint64_t> slots(run, count);
    uint64_t *key = keys.data();
    uint64_t *taken = slots.data();
    for_each_marked(run, best, [=] __device__(uint64_t slot, uint64_t index) {
        key[index] = key_of(slot);
        taken[index] = slot;
    });
    sort_pairs(run, keys, slots, KEY_BITS);
    return download_entries(run, key_of.view, slots.data(), 0, count, entries);
}
