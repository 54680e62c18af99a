/* Filtering: test every slot in parallel, and then keep those that passed. */
#include "engine/cpu/operations.h"
#include "engine/cpu/support/assemble.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"

enum { STEPS_PER_TEST = 4 };

typedef struct {
    Filter filter;
    View matrix;
    View pattern;
    uint8_t *keep;
} Filtering;

static uint64_t test_slots(void *context, Part part) {
    const Filtering filtering = *(Filtering *)context;
    const View *matrix = &filtering.matrix;
    Cursor cursor = cursor_on(matrix);
    uint64_t kept = 0;
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        cursor_move(&cursor, slot);
        bool passes = view_present(matrix, slot) &&
                      filter_passes(&filtering.filter, &filtering.pattern, matrix, cursor.row,
                                    cursor_column(&cursor, slot), slot);
        filtering.keep[slot] = passes;
        kept += passes;
    }
    return kept;
}

/* The values stay where they are, under a new bitmap. */
static Matrix *filter_dense(Run *run, Matrix *matrix, Filtering *filtering, Split split) {
    SCOPED_DRAFT draft = {0};
    Content content = {false, scalar_cast(matrix->iso_value, matrix->type)};
    if (!draft_dense(run, &draft, FORMAT_BITMAP, matrix->rows, matrix->cols, content)) {
        return NULL;
    }
    matrix_set_component(draft.matrix, COMPONENT_VALUES, matrix->components[COMPONENT_VALUES]);
    filtering->keep = draft.bitmap;
    bool done = parts_sum(run, split, test_slots, filtering, &draft.matrix->entries);
    return done ? draft_finish(&draft) : NULL;
}

Matrix *cpu_filter(Run *run, Matrix *matrix, const Filter *filter) {
    Filtering filtering = {.filter = *filter};
    int reads = filter->select.kind == SELECT_VALUE ? READ_ENTRIES : READ_PATTERN;
    if (!matrix_view(run, matrix, reads, &filtering.matrix) ||
        (filter->pattern &&
         !matrix_view(run, filter->pattern, READ_PATTERN | READ_LOOKUP, &filtering.pattern))) {
        return NULL;
    }
    uint64_t slots = filtering.matrix.slots;
    Split split = split_steps(run, slots, slots * STEPS_PER_TEST);
    if (format_is_dense(matrix->format)) {
        return filter_dense(run, matrix, &filtering, split);
    }
    SCOPED_MEMORY uint8_t *keep = memory_allocate(run, slots, 1);
    filtering.keep = keep;
    return keep && parts_run(run, split, test_slots, &filtering) ? assemble_kept(run, matrix, keep)
                                                                 : NULL;
}

Matrix *cpu_compress(Run *run, Matrix *bitmap) {
    const uint8_t *present = buffer_read(run, bitmap->components[COMPONENT_BITMAP]);
    return present ? assemble_kept(run, bitmap, present) : NULL;
}
