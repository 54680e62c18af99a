#include "engine/ops/rows.h"

#include "engine/device/memory.h"
#include "engine/ops/index_steps.h"

Matrix *matrix_selecting(Run *run, const uint32_t *indices, uint32_t count, uint32_t cols) {
    SCOPED_MATRIX *matrix = matrix_create(run, FORMAT_SPARSE, TYPE_FP64, count, cols);
    uint64_t offset_count = (uint64_t)count + 1;
    void *offsets =
        matrix ? matrix_allocate(run, matrix, COMPONENT_OFFSETS, offset_count, sizeof(uint32_t))
               : NULL;
    if (!offsets || !RUN_STEP(count_up, run, 0, offset_count, TYPE_INT32, offsets)) {
        return NULL;
    }
    matrix->entries = count;
    matrix->components[COMPONENT_INDICES] = buffer_from_host(run, indices, count, sizeof *indices);
    return failed(&run->error) ? NULL : matrix_retain(matrix);
}

static bool read_offset(Run *run, const View *view, uint64_t row, uint64_t *offset) {
    uint32_t narrow = 0;
    if (view->wide_offsets) {
        return copy_to_host(run, offset, (const uint64_t *)view->offsets + row, sizeof *offset);
    }
    bool is_read = copy_to_host(run, &narrow, (const uint32_t *)view->offsets + row, sizeof narrow);
    *offset = narrow;
    return is_read;
}

Matrix *matrix_row_range(Run *run, Matrix *sparse, Span rows) {
    if (!sparse || rows.end - rows.begin == sparse->rows) {
        return matrix_retain(sparse);
    }
    RowCopy copy = {.source = sparse, .rows = rows};
    View view;
    SCOPED_DRAFT draft = {0};
    bool is_copied = matrix_view(run, sparse, READ_ROWS, &view) &&
                     read_offset(run, &view, rows.begin, &copy.slots.begin) &&
                     read_offset(run, &view, rows.end, &copy.slots.end) &&
                     draft_entries(run, &draft, (uint32_t)(rows.end - rows.begin), sparse->cols,
                                   copy.slots.end - copy.slots.begin, content_of(sparse)) &&
                     draft_offsets(run, &draft, NULL) && RUN_STEP(copy_rows, run, &copy, &draft);
    return is_copied ? draft_finish(&draft) : NULL;
}

bool row_stack_push(Run *run, RowStack *stack, Matrix *batch) {
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, batch);
    if (!sparse) {
        return false;
    }
    bool is_full = (stack->count & (stack->count - 1)) == 0;
    if (is_full) {
        Matrix **batches = (Matrix **)memory_resize(
            run, (void *)stack->batches, 2 * (uint64_t)stack->count + 1, sizeof(Matrix *));
        if (!batches) {
            return false;
        }
        stack->batches = batches;
    }
    stack->batches[stack->count++] = matrix_retain(sparse);
    stack->rows += sparse->rows;
    stack->entries += sparse->entries;
    return true;
}

Matrix *row_stack_join(Run *run, const RowStack *stack, Type type, uint32_t cols) {
    if (stack->entries == 0) {
        return matrix_empty(run, type, stack->rows, cols);
    }
    if (stack->count == 1) {
        return matrix_retain(stack->batches[0]);
    }
    SCOPED_DRAFT draft = {0};
    if (!draft_entries(run, &draft, stack->rows, cols, stack->entries, content_valued(type)) ||
        !draft_offsets(run, &draft, NULL)) {
        return NULL;
    }
    RowCopy copy = {0};
    for (uint32_t i = 0; i < stack->count; i++) {
        copy.source = stack->batches[i];
        copy.rows.end = copy.source->rows;
        copy.slots.end = copy.source->entries;
        if (!RUN_STEP(copy_rows, run, &copy, &draft)) {
            return NULL;
        }
        copy.to_row += copy.rows.end;
        copy.to_slot += copy.slots.end;
    }
    return draft_finish(&draft);
}

void row_stack_free(RowStack *stack) {
    for (uint32_t i = 0; i < stack->count; i++) {
        matrix_release(stack->batches[i]);
    }
    memory_free((void *)stack->batches);
}
