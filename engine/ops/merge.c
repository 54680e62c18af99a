#include "engine/ops/merge.h"

#include "engine/matrix/build.h"
#include "engine/ops/merge_steps.h"

Buffer *merge_component(Run *run, const Delta *delta, Component component, const void *old,
                        bool wide) {
    DeltaView view;
    if (!delta_view(run, delta, component == COMPONENT_VALUES, &view)) {
        return NULL;
    }
    uint64_t rows = (uint64_t)view.origin.rows + view.rows.count;
    uint64_t entries = view.origin.entries + (uint64_t)delta->host.edits[view.count].shift;
    SCOPED_BUFFER *merged = NULL;
    bool done = false;
    if (component == COMPONENT_OFFSETS) {
        merged = buffer_create(run, rows + 1, wide ? sizeof(uint64_t) : sizeof(uint32_t));
        done = merged && RUN_STEP(merge_offsets, run, &view, old, wide, buffer_data(merged));
    } else if (component == COMPONENT_INDICES) {
        merged = buffer_create(run, entries, sizeof(uint32_t));
        done = merged && RUN_STEP(merge_indices, run, &view, old, buffer_data(merged));
    } else {
        merged = buffer_create(run, entries, type_size(view.origin.iso_value.type));
        done = merged && RUN_STEP(merge_values, run, &view, old, buffer_data(merged));
    }
    return done ? buffer_retain(merged) : NULL;
}

bool merge_listed_rows(Run *run, const Delta *delta, const View *old, bool wide, Matrix *matrix) {
    const DeltaView *view = &delta->host;
    SCOPED_ROW_INDEX index = {0};
    if (!row_index_allocate(run, &index, min_u64(old->stored_rows + view->count, matrix->rows))) {
        return false;
    }
    index.count = 0;
    const Edit *next = view->edits;
    for (uint32_t position = 0; position < old->stored_rows || next->row != NO_INDEX;) {
        uint32_t old_row = position < old->stored_rows
                               ? insertions_renumber(view->rows, old->row_list[position])
                               : NO_INDEX;
        uint32_t row = min_u64(old_row, next->row);
        uint64_t start = view_offset(old, position) + next->shift;
        position += row == old_row;
        while (next->row == row) {
            next++;
        }
        index.rows[index.count] = row;
        index.starts[index.count] = start;
        index.count += view_offset(old, position) + next->shift > start;
    }
    return matrix_set_rows(run, matrix, &index, wide);
}
