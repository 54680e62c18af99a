/* Sums of a whole matrix, and the lengths of its rows. */
#include "engine/cpu/reduce.h"

#include "engine/cpu/operations.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/assemble.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"

typedef struct {
    View view;
    Monoid monoid;
    void *results;
} Reduction;

static uint64_t sum_part(void *context, Part part) {
    const Reduction *reduction = context;
    const View *view = &reduction->view;
    Scalar sum = values_fold(reduction->monoid, view->type, view->values, view->bitmap,
                             (Span){part.begin, part.end});
    scalar_store(sum, reduction->results, part.index);
    return 0;
}

bool cpu_reduce(Run *run, Matrix *matrix, Monoid monoid, Scalar *sum) {
    if (matrix_is_iso(matrix)) {
        *sum = scalar_repeat(monoid, matrix->iso_value, matrix->entries);
        return true;
    }
    /* A part with no entries gives the identity, which `any` must not stop at. */
    Reduction reduction = {.monoid = monoid == MONOID_ANY ? MONOID_MAX : monoid};
    int reads = matrix->format == FORMAT_BITMAP ? READ_ROWS | READ_VALUES : READ_VALUES;
    Split split = split_items(run, matrix_slots(matrix));
    SCOPED_MEMORY void *sums = memory_allocate(run, split.parts, type_size(matrix->type));
    reduction.results = sums;
    if (!sums || !matrix_view(run, matrix, reads, &reduction.view) ||
        !parts_run(run, split, sum_part, &reduction)) {
        return false;
    }
    *sum = values_fold(reduction.monoid, matrix->type, sums, NULL, (Span){0, split.parts});
    return true;
}

Matrix *reduce_to_matrix(Run *run, Matrix *matrix, Monoid monoid) {
    Scalar sum;
    SCOPED_DRAFT draft = {0};
    if (!cpu_reduce(run, matrix, monoid, &sum) ||
        !draft_dense(run, &draft, FORMAT_BITMAP, 1, 1, (Content){false, sum})) {
        return NULL;
    }
    draft.bitmap[0] = matrix->entries > 0;
    return draft_finish_bitmap(&draft, draft.bitmap[0]);
}

static uint64_t measure_rows(void *context, Part part) {
    const Reduction *reduction = context;
    int64_t *lengths = reduction->results;
    for (uint64_t position = part.begin; position < part.end; position++) {
        Span row = view_stored_row(&reduction->view, (uint32_t)position);
        lengths[position] = (int64_t)span_length(row);
    }
    return 0;
}

Matrix *cpu_row_lengths(Run *run, Matrix *matrix) {
    Reduction reduction = {0};
    SCOPED_DRAFT draft = {0};
    if (!matrix_view(run, matrix, READ_ROWS, &reduction.view) ||
        !draft_dense(run, &draft, FORMAT_FULL, 1, matrix->stored_rows,
                     content_valued(TYPE_INT64))) {
        return NULL;
    }
    reduction.results = draft.values;
    bool done = parts_run(run, split_items(run, matrix->stored_rows), measure_rows, &reduction);
    return done ? draft_finish(&draft) : NULL;
}
