#include <parallel/loops.h>

extern "C" {
#include "engine/ops/slots_steps.h"
}

namespace {

// A dense matrix's absent slots are visited too.
template <class Body> bool for_each_slot(Run *run, Matrix *matrix, Body body) {
    if (!format_is_dense(matrix->format)) {
        return for_each_entry(run, matrix, body);
    }
    View shape = view_of(run, matrix, 0);
    return for_each(run, shape.slots, [=] DEVICE(uint64_t slot) {
        body(view_position_holding(&shape, slot), view_column(&shape, slot), slot);
    });
}

HOST_DEVICE bool is_same_value(Scalar x, Scalar y) {
    if (x.type == y.type && (scalar_same_bits(x, y) || x.type == TYPE_RECORD)) {
        return scalar_same_bits(x, y);
    }
    bool are_nan = is_nan(scalar_to_double(x)) && is_nan(scalar_to_double(y));
    return are_nan || scalar_compare(x, COMPARE_EQ, y);
}

} // namespace

bool STEP(look_up_values)(Run *run, Matrix *pattern, Matrix *source, Lookup lookup, Scalar fill,
                          void *values) {
    View from = view_of(run, source, READ_ENTRIES | READ_LOOKUP);
    return for_each_slot(run, pattern, [=] DEVICE(uint32_t row, uint32_t col, uint64_t slot) {
        uint64_t found =
            view_find(&from, lookup == LOOKUP_ENTRY ? row : 0, lookup == LOOKUP_ROW ? row : col);
        scalar_store(found == NO_SLOT ? fill : view_value(&from, found), values, slot);
    });
}

bool STEP(join_bitmaps)(Run *run, Matrix *a, Matrix *b, bool is_union, uint8_t *bitmap,
                        uint64_t *entries) {
    View left = view_of(run, a, READ_ROWS);
    View right = view_of(run, b, READ_ROWS);
    *entries = sum_each(run, left.slots, [=] DEVICE(uint64_t slot) {
        bool in_a = view_present(&left, slot);
        bool in_b = view_present(&right, slot);
        return bitmap[slot] = is_union ? in_a | in_b : in_a & in_b;
    });
    return ok(run);
}

bool STEP(pass_through)(Run *run, Matrix *joined, Matrix *a, Matrix *b, void *values) {
    View both = view_of(run, joined, READ_VALUES);
    View left = view_of(run, a, READ_ENTRIES | READ_LOOKUP);
    View right = view_of(run, b, READ_ENTRIES | READ_LOOKUP);
    return for_each_slot(run, joined, [=] DEVICE(uint32_t row, uint32_t col, uint64_t slot) {
        uint64_t in_a = view_find(&left, row, col);
        uint64_t in_b = view_find(&right, row, col);
        Scalar value = (in_a == NO_SLOT) == (in_b == NO_SLOT) ? view_value(&both, slot)
                       : in_b == NO_SLOT                      ? view_value(&left, in_a)
                                                              : view_value(&right, in_b);
        scalar_store(value, values, slot);
    });
}

bool STEP(count_agreement)(Run *run, Matrix *a, Matrix *b, uint64_t *agreement) {
    View left = view_of(run, a, READ_ENTRIES);
    View right = view_of(run, b, READ_ENTRIES | READ_LOOKUP);
    *agreement = sum_each(run, left.slots, [=] DEVICE(uint64_t slot) {
        if (!view_present(&left, slot)) {
            return 0;
        }
        uint32_t row = view_row_at(&left, view_position_holding(&left, slot));
        uint64_t found = view_find(&right, row, view_column(&left, slot));
        return found == NO_SLOT
                   ? 0
                   : 1 + is_same_value(view_value(&left, slot), view_value(&right, found));
    });
    return ok(run);
}
