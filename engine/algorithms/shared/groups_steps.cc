// All sums are of integers, so that the order of their terms does not matter.
#include "engine/algorithms/shared/stretches.h"

extern "C" {
#include "engine/algorithms/shared/groups_steps.h"
}

namespace {

constexpr int WEIGHT_BITS = 60;

struct LinkWeights {
    View view;

    // Of the entries whose columns pass the test.
    template <class Test> DEVICE uint64_t sum(uint32_t row, Span slots, Test passes) const {
        const auto *weights = static_cast<const uint64_t *>(view.values);
        uint64_t total = 0;
        if (weights) {
            for (uint64_t slot = slots.begin; slot < slots.end; slot++) {
                total += passes(view.indices[slot]) * weights[slot];
            }
            return total;
        }
        for (uint64_t slot = slots.begin; slot < slots.end; slot++) {
            total += passes(view.indices[slot]) * (1 + (view.indices[slot] == row));
        }
        return total;
    }
};

// A vector's values as bits that are equal where the values are.
struct ValueBits {
    View view;

    DEVICE uint64_t operator[](uint32_t vertex) const {
        Scalar value = view_value(&view, vertex);
        return view.type == TYPE_FP64 && value.as.fp64 == 0 ? 0 : value.as.words[0];
    }
};

PORTABLE uint64_t scaled_up(double weight, int shift) {
    return weight > 0 ? max_u64(static_cast<uint64_t>(ceil(ldexp(weight, shift))), 1) : 0;
}

} // namespace

// The members of a giant group would all queue for one counter, so they are summed apart.
bool STEP(count_members)(Run *run, const uint32_t *labels, uint32_t vertices, uint8_t *is_label,
                         uint64_t *sizes, uint64_t *count) {
    Array<uint32_t> giant_label(run, 1);
    uint32_t *giant = giant_label.data();
    fill_bytes(run, sizes, 0, vertices * sizeof *sizes);
    for_each(run, 1, [=] DEVICE(uint64_t) { *giant = likely_commonest_label(labels, vertices); });
    uint64_t in_giant = sum_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        if (labels[vertex] != *giant) {
            Atomics::add(sizes + labels[vertex], uint64_t{1});
        }
        return labels[vertex] == *giant;
    });
    *count = sum_each(run, vertices, [=] DEVICE(uint64_t label) {
        sizes[label] += label == *giant ? in_giant : 0;
        return is_label[label] = sizes[label] > 0;
    });
    return ok(run);
}

bool STEP(label_by_value)(Run *run, Matrix *vector, uint32_t *labels) {
    ValueBits values = {view_of(run, vector, READ_VALUES)};
    uint64_t cell_count = 2 * uint64_t{vector->cols};
    auto table = Array<uint32_t>::filled_with_byte(run, cell_count, 0xff);
    uint32_t *cells = table.data();
    uint64_t secret = hash_secret();
    return for_each(run, vector->cols, [=] DEVICE(uint64_t number) {
        auto vertex = static_cast<uint32_t>(number);
        uint64_t value = values[vertex];
        for (uint64_t cell = (scramble(value ^ secret) >> 32) * cell_count >> 32;;
             cell = cell + 1 == cell_count ? 0 : cell + 1) {
            uint32_t first = Atomics::load(cells + cell);
            first = first == NO_INDEX ? Atomics::compare_and_swap(cells + cell, NO_INDEX, vertex)
                                      : first;
            if (first == NO_INDEX || values[first] == value) {
                labels[vertex] = first == NO_INDEX ? vertex : first;
                return;
            }
        }
    });
}

// The greatest weight gives a scale that is safe, and the sum at that scale the finest one.
bool STEP(scale_weights)(Run *run, Matrix *weights, double greatest, bool doubles_loops,
                         uint64_t *scaled) {
    Values<double> reals(view_of(run, weights, READ_VALUES));
    int safe = WEIGHT_BITS - bits_for(weights->entries) - (ilogb(greatest) + 1);
    uint64_t sum = sum_each(run, weights->entries,
                            [=] DEVICE(uint64_t slot) { return scaled_up(reals[slot], safe); });
    int shift = safe + WEIGHT_BITS - bits_for(sum);
    return for_each_entry(run, weights, [=] DEVICE(uint32_t row, uint32_t col, uint64_t slot) {
        scaled[slot] = scaled_up(reals[slot], shift) * (doubles_loops && row == col ? 2 : 1);
    });
}

bool STEP(sum_strengths)(Run *run, Matrix *links, uint64_t *strengths, uint64_t *total) {
    LinkWeights weights = {view_of(run, links, READ_ENTRIES)};
    if (matrix_is_iso(links) && links->loop_free) {
        *total = links->entries;
        return for_each(run, links->rows, [=] DEVICE(uint64_t vertex) {
            strengths[vertex] = view_row_length(&weights.view, vertex);
        });
    }
    fill_bytes(run, strengths, 0, links->rows * sizeof *strengths);
    *total = sum_each_stretch(run, weights.view, [=] DEVICE(uint32_t row, Span slots) {
        uint64_t sum = weights.sum(row, slots, [](uint32_t) { return true; });
        Atomics::add(strengths + row, sum);
        return sum;
    });
    return ok(run);
}

bool STEP(measure_groups)(Run *run, Matrix *links, const uint64_t *strengths, uint64_t total,
                          const uint32_t *labels, GroupShares *shares) {
    constexpr double ONE = 0x1p62;
    LinkWeights weights = {view_of(run, links, READ_ENTRIES)};
    uint64_t inside = sum_each_stretch(run, weights.view, [=] DEVICE(uint32_t row, Span slots) {
        uint32_t own = labels[row];
        return weights.sum(row, slots, [=](uint32_t col) { return labels[col] == own; });
    });
    auto group_totals = Array<uint64_t>::zeroed(run, links->rows);
    uint64_t *totals = group_totals.data();
    for_each(run, links->rows, [=] DEVICE(uint64_t vertex) {
        Atomics::add(totals + labels[vertex], strengths[vertex]);
    });
    uint64_t squares = sum_each(run, links->rows, [=] DEVICE(uint64_t label) {
        double share = static_cast<double>(totals[label]) / static_cast<double>(total);
        return static_cast<uint64_t>(share * share * ONE);
    });
    shares->inside = static_cast<double>(inside) / static_cast<double>(total);
    shares->expected = static_cast<double>(squares) / ONE;
    return ok(run);
}
