// Filtering: test every slot in parallel, and then keep those that passed.
#include "engine/cpu/passes.h"

// A dense matrix under a dense mask needs no coordinates.
static uint64_t test_by_bitmap(Run *run, View view, View mask, bool complement, uint8_t *keep) {
    return sum_each(run, view.slots, [=](uint64_t slot) {
        return keep[slot] = view_present(&view, slot) & (view_present(&mask, slot) != complement);
    });
}

// Nor does a test of values. Each is below the bound, at it, above it, or NaN, so the comparison is
// tried once for each of those.
template <class T, class Bound>
static uint64_t test_against(Run *run, View view, Comparison comparison, Bound bound,
                             uint8_t *keep) {
    auto passes = [=](double value) {
        return scalar_compare(scalar_fp64(value), comparison, scalar_fp64(0));
    };
    const bool outcomes[] = {passes(NAN), passes(0), passes(-1), passes(1)};
    const auto *values = static_cast<const T *>(view.values);
    return sum_each(run, view.slots, [=](uint64_t slot) {
        Bound value = values[slot];
        int order = (value == bound) + 2 * (value < bound) + 3 * (value > bound);
        return keep[slot] = view_present(&view, slot) & outcomes[order];
    });
}

// The type in which real values are compared with a bound, if that holds the bound exactly.
static Type comparing_type(Type values, Scalar bound) {
    if (values == TYPE_RECORD || type_is_complex(values) || type_is_complex(bound.type)) {
        return TYPE_AUTO;
    }
    Type type = values == TYPE_FP32 ? TYPE_FP64 : values;
    return scalar_compare(scalar_cast(bound, type), COMPARE_EQ, bound) ? type : TYPE_AUTO;
}

static uint64_t test_values(Run *run, View view, Select select, uint8_t *keep) {
    Scalar bound = scalar_cast(select.bound, comparing_type(view.type, select.bound));
    return with_ring_of_type(view.type, Semiring{}, [&](auto ring) -> uint64_t {
        using T = typename decltype(ring)::Value;
        if constexpr (IS_COMPLEX<T>) {
            __builtin_unreachable();
        } else {
            using Bound = std::conditional_t<IS_FLOAT<T>, double, T>;
            return test_against<T>(run, view, select.comparison, from_scalar<Bound>(bound), keep);
        }
    });
}

// Sets each slot's byte in `keep`, and returns how many passed.
static uint64_t test_slots(Run *run, Matrix *matrix, Filter filter, uint8_t *keep) {
    constexpr uint64_t STEPS_PER_TEST = 4;
    View view =
        view_of(run, matrix, filter.select.kind == SELECT_VALUE ? READ_ENTRIES : READ_PATTERN);
    View pattern = view_of(run, filter.pattern, READ_PATTERN | READ_LOOKUP);
    if (filter.select.kind == SELECT_ALL && filter.pattern && !filter.by_row && !filter.by_col &&
        format_is_dense(view.format) && format_is_dense(pattern.format)) {
        return test_by_bitmap(run, view, pattern, filter.complement, keep);
    }
    if (filter.select.kind == SELECT_VALUE && !filter.pattern && view.values &&
        comparing_type(view.type, filter.select.bound) != TYPE_AUTO) {
        return test_values(run, view, filter.select, keep);
    }
    return sum_parts(run, split_steps(run, view.slots, view.slots * STEPS_PER_TEST),
                     [=](Part part) {
                         Cursor cursor = cursor_on(&view);
                         uint64_t kept = 0;
                         for (uint64_t slot = part.begin; slot < part.end; slot++) {
                             cursor_move(&cursor, slot);
                             bool passes = view_present(&view, slot) &&
                                           filter_passes(&filter, &pattern, &view, cursor.row,
                                                         cursor_column(&cursor, slot), slot);
                             keep[slot] = passes;
                             kept += passes;
                         }
                         return kept;
                     });
}

Matrix *cpu_filter(Run *run, Matrix *matrix, const Filter *filter) {
    if (!format_is_dense(matrix->format)) {
        SCOPED_MEMORY uint8_t *keep = allocate<uint8_t>(run, matrix->entries);
        test_slots(run, matrix, *filter, keep);
        return assemble_kept(run, matrix, keep);
    }
    // The values stay where they are, under a new bitmap.
    SCOPED_DRAFT draft = {};
    Content content = {false, scalar_cast(matrix->iso_value, matrix->type)};
    if (!draft_dense(run, &draft, FORMAT_BITMAP, matrix->rows, matrix->cols, content)) {
        return nullptr;
    }
    matrix_set_component(draft.matrix, COMPONENT_VALUES, matrix->components[COMPONENT_VALUES]);
    draft.matrix->entries = test_slots(run, matrix, *filter, draft.bitmap);
    return ok(run) ? draft_finish(&draft) : nullptr;
}

Matrix *cpu_compress(Run *run, Matrix *bitmap) {
    return assemble_kept(run, bitmap, read_as<uint8_t>(run, bitmap->components[COMPONENT_BITMAP]));
}
