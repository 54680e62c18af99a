// A batch of rows in two passes: count each row's entries, and then sum into their places. Rows are
// binned by their number of terms.
#include "cuda/mxm/rows/rows.cuh"

// The classes after those of sorted rows.
enum { CLASS_WINDOWED = SORTED_CLASSES, CLASS_EMPTY, CLASS_COUNT };

struct Bins {
    Array<uint32_t> rows;
    uint64_t begin[CLASS_COUNT];
};

// Sorting costs more than a window once the terms are dense among the columns.
static uint32_t most_terms_to_sort(uint32_t cols, AccumulatorHint hint) {
    constexpr uint32_t ALWAYS_SORTED = 512;
    constexpr uint32_t COLUMNS_PER_TERM = 32;
    switch (hint) {
    case ACCUMULATOR_DENSE:
        return 0;
    case ACCUMULATOR_HASH:
        return MOST_SORTED;
    case ACCUMULATOR_AUTO:
        break;
    }
    return static_cast<uint32_t>(
        min_u64(max_u64(ALWAYS_SORTED, cols / COLUMNS_PER_TERM), MOST_SORTED));
}

static Bins bin_rows(Run *run, RowOperands operands, RowBatch batch, uint32_t most_sorted) {
    uint64_t count = batch.row_count();
    Bins bins = {Array<uint32_t>(run, count), {}};
    Array<uint32_t> classes(run, count);
    uint32_t *class_of = classes.data();
    uint32_t *rows = bins.rows.data();
    for_each(run, count, [=] __device__(uint64_t row) {
        uint64_t position = batch.rows.begin + row;
        uint64_t terms = operands.terms_of_row(position);
        bool is_sorted =
            terms <= most_sorted && view_row_length(&operands.a, position) <= MOST_SORTED_SLOTS;
        class_of[row] = terms == 0  ? CLASS_EMPTY
                        : is_sorted ? bits_for(divide_up(terms, LEAST_SORTED))
                                    : CLASS_WINDOWED;
        rows[row] = static_cast<uint32_t>(row);
    });
    sort_pairs(run, classes, bins.rows, bits_for(CLASS_COUNT));

    Array<uint64_t> begins(run, CLASS_COUNT);
    uint64_t *begin = begins.data();
    class_of = classes.data();
    for_each(run, CLASS_COUNT, [=] __device__(uint64_t size_class) {
        begin[size_class] = lower_bound_u32(class_of, 0, count, static_cast<uint32_t>(size_class));
    });
    if (ok(run)) {
        copy_to_host(run, bins.begin, begin, sizeof bins.begin);
    }
    return bins;
}

OwnedMatrix accumulate_rows(Run *run, const RowOperands &operands, RowBatch batch,
                            AccumulatorHint hint) {
    Bins bins = bin_rows(run, operands, batch, most_terms_to_sort(operands.b.cols, hint));
    auto offsets = Array<uint64_t>::zeroed(run, batch.row_count() + 1);
    if (!ok(run)) {
        return nullptr;
    }
    Array<uint32_t> orders[SORTED_CLASSES];
    SortedRows sorted[SORTED_CLASSES] = {};
    for (int i = 0; i < SORTED_CLASSES; i++) {
        if (uint64_t count = bins.begin[i + 1] - bins.begin[i]) {
            orders[i] = Array<uint32_t>(run, count * (LEAST_SORTED << i));
            sorted[i] = {bins.rows.data() + bins.begin[i], count, i, orders[i].data()};
            order_terms(run, operands, batch, sorted[i], offsets.data());
        }
    }
    WindowTasks windowed =
        count_by_windows(run, operands, batch, bins.rows.data() + bins.begin[CLASS_WINDOWED],
                         bins.begin[CLASS_EMPTY] - bins.begin[CLASS_WINDOWED], offsets.data());

    exclusive_sum(run, offsets.data(), offsets.size());
    uint64_t entries = read_back(run, offsets.data() + batch.row_count());
    OwnedMatrix result =
        matrix_with_offsets(run, operands.signature.output, operands.b.cols, offsets, entries);
    RowOutput output = {offsets.data(),
                        allocate<uint32_t>(run, result.get(), COMPONENT_INDICES, entries),
                        allocate_values(run, result.get())};
    for (const SortedRows &rows : sorted) {
        if (rows.count > 0) {
            sum_ordered_terms(run, operands, batch, rows, output);
        }
    }
    sum_by_windows(run, operands, batch, windowed, output);
    return result;
}
