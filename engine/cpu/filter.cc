// Filtering: test every slot in parallel, and then keep those that passed.
#include "engine/cpu/passes.h"

// Sets each slot's byte in `keep`, and returns how many passed.
static uint64_t test_slots(Run *run, Matrix *matrix, Filter filter, uint8_t *keep) {
    constexpr uint64_t STEPS_PER_TEST = 4;
    View view =
        view_of(run, matrix, filter.select.kind == SELECT_VALUE ? READ_ENTRIES : READ_PATTERN);
    View pattern = view_of(run, filter.pattern, READ_PATTERN | READ_LOOKUP);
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
