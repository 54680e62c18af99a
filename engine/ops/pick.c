#include "engine/ops/pick.h"

#include "engine/matrix/build.h"
#include "engine/matrix/draft.h"
#include "engine/ops/distributed.h"

static uint64_t entries_in_row(const View *view, Span row) {
    if (view->format != FORMAT_BITMAP) {
        return row.end - row.begin;
    }
    uint64_t entries = 0;
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        entries += view->bitmap[slot];
    }
    return entries;
}

static void copy_entry(const View *view, uint64_t slot, const Draft *draft, uint64_t out) {
    draft->indices[out] = view_column(view, slot);
    if (view->values) {
        value_copy(draft->values, out, view->values, slot, type_size(view->type));
    }
}

static void copy_row(const View *view, Span row, const Draft *draft, uint64_t out) {
    if (!format_is_dense(view->format)) {
        uint64_t length = row.end - row.begin;
        size_t size = type_size(view->type);
        memcpy(draft->indices + out, view->indices + row.begin, length * sizeof *view->indices);
        if (view->values) {
            memcpy((char *)draft->values + out * size,
                   (const char *)view->values + row.begin * size, length * size);
        }
        return;
    }
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        if (view_present(view, slot)) {
            copy_entry(view, slot, draft, out++);
        }
    }
}

/* Lists those that are not empty, and returns their entries. */
static uint64_t measure_picked(const View *view, IndexSet rows, RowIndex *index) {
    uint64_t entries = 0;
    index->count = 0;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint64_t length = entries_in_row(view, view_row(view, rows.items[i]));
        if (length > 0) {
            index->rows[index->count] = rows.items[i];
            index->starts[index->count++] = entries;
            entries += length;
        }
    }
    return entries;
}

Matrix *pick_rows(Run *host, Matrix *matrix, IndexSet rows) {
    if (matrix_is_distributed(matrix)) {
        SCOPED_MATRIX *own = pick_rows(host, matrix_part(matrix), rows);
        return matrix_all_gather(host, own);
    }
    View view;
    SCOPED_ROW_INDEX index = {0};
    if (!matrix || !matrix_view(host, matrix, READ_ENTRIES | READ_LOOKUP, &view) ||
        !row_index_allocate(host, &index, rows.count)) {
        return NULL;
    }
    uint64_t entries = measure_picked(&view, rows, &index);
    SCOPED_DRAFT draft = {0};
    if (!draft_entries(host, &draft, matrix->rows, matrix->cols, entries, content_of(matrix))) {
        return NULL;
    }
#pragma omp parallel for schedule(guided) num_threads(run_threads(host, entries))
    for (uint32_t i = 0; i < index.count; i++) {
        copy_row(&view, view_row(&view, index.rows[i]), &draft, index.starts[i]);
    }
    draft.matrix->format = FORMAT_HYPERSPARSE;
    return matrix_set_rows(host, draft.matrix, &index, false) ? draft_finish(&draft) : NULL;
}

Matrix *pick_entries_of_vector(Run *host, Matrix *vector, IndexSet cols) {
    View view;
    if (!matrix_view(host, vector, READ_ENTRIES | READ_LOOKUP, &view)) {
        return NULL;
    }
    uint64_t entries = 0;
    for (uint32_t i = 0; i < cols.count; i++) {
        entries += view_find(&view, 0, cols.items[i]) != NO_SLOT;
    }
    SCOPED_DRAFT draft = {0};
    if (!draft_entries(host, &draft, 1, vector->cols, entries, content_of(vector)) ||
        !draft_offsets(host, &draft, NULL)) {
        return NULL;
    }
    offset_store(draft.offsets, draft.matrix->wide_offsets, 0, 0);
    offset_store(draft.offsets, draft.matrix->wide_offsets, 1, entries);
    uint64_t out = 0;
    for (uint32_t i = 0; i < cols.count; i++) {
        uint64_t slot = view_find(&view, 0, cols.items[i]);
        if (slot != NO_SLOT) {
            copy_entry(&view, slot, &draft, out++);
        }
    }
    return draft_finish(&draft);
}
