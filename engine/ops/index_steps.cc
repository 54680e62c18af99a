#include <parallel/loops.h>

extern "C" {
#include "engine/ops/index_steps.h"
}

bool STEP(count_up)(Run *run, int64_t first, uint64_t count, Type type, void *values) {
    return for_each(run, count, [=] DEVICE(uint64_t i) {
        int64_t number = first + static_cast<int64_t>(i);
        if (type == TYPE_INT64) {
            static_cast<int64_t *>(values)[i] = number;
        } else {
            static_cast<int32_t *>(values)[i] = static_cast<int32_t>(number);
        }
    });
}

bool STEP(find_positions)(Run *run, Matrix *numbers, Matrix *sorted, int64_t first, uint32_t count,
                          int32_t *positions) {
    View view = view_of(run, numbers, READ_VALUES);
    Values<int64_t> wanted(view);
    const auto *listed = static_cast<const int64_t *>(view_of(run, sorted, READ_VALUES).values);
    return for_each(run, view.slots, [=] DEVICE(uint64_t slot) {
        int64_t number = wanted[slot];
        if (!listed) {
            uint64_t offset = static_cast<uint64_t>(number) - static_cast<uint64_t>(first);
            positions[slot] = offset < count ? static_cast<int32_t>(offset) : -1;
            return;
        }
        uint32_t low = 0;
        for (uint32_t high = count; low < high;) {
            uint32_t middle = low + (high - low) / 2;
            if (listed[middle] < number) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        positions[slot] = low < count && listed[low] == number ? static_cast<int32_t>(low) : -1;
    });
}

bool STEP(gather_values)(Run *run, Matrix *positions, Matrix *source, void *values,
                         uint8_t *found) {
    View view = view_of(run, positions, READ_VALUES);
    Values<int32_t> wanted(view);
    View from = view_of(run, source, READ_ENTRIES | READ_LOOKUP);
    return for_each(run, view.slots, [=] DEVICE(uint64_t slot) {
        auto position = static_cast<uint32_t>(wanted[slot]); // An absent slot's may be anything.
        uint64_t at = position < from.cols ? view_find(&from, 0, position) : NO_SLOT;
        scalar_store(at == NO_SLOT ? scalar_zero(from.type) : view_value(&from, at), values, slot);
        if (found) {
            found[slot] = at != NO_SLOT;
        }
    });
}

// The products of a row of A with all of B come before those of its next row.
bool STEP(kronecker_rows)(Run *run, const KroneckerFactors *factors, bool wide, void *offsets,
                          uint32_t *row_numbers) {
    View a = view_of(run, factors->a, READ_ROWS | READ_LOOKUP);
    View b = view_of(run, factors->b, READ_ROWS | READ_LOOKUP);
    View a_rows = view_of(run, factors->a_rows, READ_INDICES);
    View b_rows = view_of(run, factors->b_rows, READ_INDICES);
    uint64_t rows = a_rows.slots * b_rows.slots;
    return for_each(run, rows + 1, [=] DEVICE(uint64_t position) {
        if (position == rows) {
            offset_store(offsets, wide, position, a.slots * b.slots);
            return;
        }
        uint32_t a_row = a_rows.indices[position / b_rows.slots];
        uint32_t b_row = b_rows.indices[position % b_rows.slots];
        Span in_a = view_row(&a, a_row);
        offset_store(offsets, wide, position,
                     in_a.begin * b.slots + (in_a.end - in_a.begin) * view_row(&b, b_row).begin);
        row_numbers[position] = a_row * b.rows + b_row;
    });
}

bool STEP(kronecker_entries)(Run *run, const KroneckerFactors *factors, uint32_t *indices,
                             void *a_values, void *b_values) {
    View a = view_of(run, factors->a, READ_ENTRIES);
    View b = view_of(run, factors->b, READ_ENTRIES);
    return for_each(run, a.slots * b.slots, [=] DEVICE(uint64_t slot) {
        Span in_a = view_stored_row(&a, view_position_holding(&a, slot / b.slots));
        uint64_t a_length = in_a.end - in_a.begin;
        uint64_t in_block = slot - in_a.begin * b.slots;
        Span in_b = view_stored_row(&b, view_position_holding(&b, in_block / a_length));
        uint64_t b_length = in_b.end - in_b.begin;
        uint64_t in_row = in_block - a_length * in_b.begin;
        uint64_t a_slot = in_a.begin + in_row / b_length;
        uint64_t b_slot = in_b.begin + in_row % b_length;
        indices[slot] = a.indices[a_slot] * b.cols + b.indices[b_slot];
        if (a_values) {
            scalar_store(view_value(&a, a_slot), a_values, slot);
        }
        if (b_values) {
            scalar_store(view_value(&b, b_slot), b_values, slot);
        }
    });
}

bool STEP(copy_rows)(Run *run, const RowCopy *given, const Draft *draft) {
    View view = view_of(run, given->source, READ_ENTRIES);
    RowCopy copy = *given;
    Draft to = *draft;
    bool wide = draft->matrix->wide_offsets;
    for_each(run, copy.rows.end - copy.rows.begin + 1, [=] DEVICE(uint64_t i) {
        uint64_t before = view_offset(&view, copy.rows.begin + i) - copy.slots.begin;
        offset_store(to.offsets, wide, copy.to_row + i, copy.to_slot + before);
    });
    return for_each(run, copy.slots.end - copy.slots.begin, [=] DEVICE(uint64_t i) {
        to.indices[copy.to_slot + i] = view.indices[copy.slots.begin + i];
        if (to.values) {
            scalar_store(view_value(&view, copy.slots.begin + i), to.values, copy.to_slot + i);
        }
    });
}
