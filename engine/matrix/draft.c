#include "engine/matrix/draft.h"

static bool draft_values(Run *run, Draft *draft, Content content) {
    Matrix *matrix = draft->matrix;
    matrix->iso_value = content.iso_value;
    if (content.valued) {
        draft->values = matrix_allocate(run, matrix, COMPONENT_VALUES, matrix_slots(matrix),
                                        type_size(matrix->type));
    }
    return !content.valued || draft->values;
}

bool draft_dense(Run *run, Draft *draft, Format format, uint32_t rows, uint32_t cols,
                 Content content) {
    draft->matrix = matrix_create(run, format, content.iso_value.type, rows, cols);
    if (!draft->matrix) {
        return false;
    }
    uint64_t slots = (uint64_t)rows * cols;
    if (format == FORMAT_FULL) {
        draft->matrix->entries = slots;
        return draft_values(run, draft, content);
    }
    draft->bitmap = matrix_allocate(run, draft->matrix, COMPONENT_BITMAP, slots, 1);
    return draft->bitmap && draft_values(run, draft, content);
}

bool draft_entries(Run *run, Draft *draft, uint32_t rows, uint32_t cols, uint64_t entries,
                   Content content) {
    draft->matrix = matrix_create(run, FORMAT_SPARSE, content.iso_value.type, rows, cols);
    if (!draft->matrix) {
        return false;
    }
    draft->matrix->entries = entries;
    draft->indices =
        matrix_allocate(run, draft->matrix, COMPONENT_INDICES, entries, sizeof(uint32_t));
    return draft->indices && draft_values(run, draft, content);
}

bool draft_offsets(Run *run, Draft *draft, const Matrix *like) {
    Matrix *matrix = draft->matrix;
    if (like) {
        matrix_take_rows(matrix, like);
    }
    matrix->wide_offsets = matrix->entries > UINT32_MAX;
    draft->offsets =
        matrix_allocate(run, matrix, COMPONENT_OFFSETS, (uint64_t)matrix->stored_rows + 1,
                        matrix->wide_offsets ? sizeof(uint64_t) : sizeof(uint32_t));
    return draft->offsets != NULL;
}

Matrix *draft_finish(Draft *draft) {
    return matrix_retain(draft->matrix);
}

Matrix *draft_finish_bitmap(Draft *draft, uint64_t entries) {
    Matrix *matrix = draft->matrix;
    matrix->entries = entries;
    if (entries == matrix_slots(matrix)) {
        matrix->format = FORMAT_FULL;
        matrix_set_component(matrix, COMPONENT_BITMAP, NULL);
    }
    return draft_finish(draft);
}
