/* The pattern of a Kronecker product. */
#include "engine/matrix/draft.h"
#include "engine/ops/index.h"
#include "engine/ops/index_steps.h"

/* A compressed vector with an entry for each row that has one. */
static Matrix *filled_rows(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, matrix);
    SCOPED_MATRIX *rows = matrix_reduce_rows(run, pattern, MONOID_LOR);
    return matrix_as_compressed(run, rows);
}

/* NULL for an iso factor. */
static Buffer *room_for_values(Run *run, const Matrix *factor, uint64_t entries) {
    return matrix_is_iso(factor) ? NULL : buffer_create(run, entries, type_size(factor->type));
}

static Matrix *with_values_of(Run *run, Matrix *pattern, const Matrix *factor, Buffer *values) {
    return values ? matrix_with_values(run, pattern, factor->type, values)
                  : matrix_with_iso(run, pattern, factor->iso_value);
}

static Matrix *product_pattern(Run *run, const KroneckerFactors *factors, Buffer *a_values,
                               Buffer *b_values) {
    const Matrix *a = factors->a;
    const Matrix *b = factors->b;
    uint32_t filled = (uint32_t)(factors->a_rows->entries * factors->b_rows->entries);
    SCOPED_BUFFER *row_numbers = buffer_create(run, filled, sizeof(uint32_t));
    Relabel to_rows = {a->rows * b->rows, a->cols * b->cols, .row_map = row_numbers};
    SCOPED_DRAFT draft = {0};
    bool done =
        row_numbers &&
        draft_entries(run, &draft, filled, to_rows.cols, a->entries * b->entries,
                      (Content){false, scalar_bool(true)}) &&
        draft_offsets(run, &draft, NULL) &&
        RUN_STEP(kronecker_rows, run, factors, draft.matrix->wide_offsets, draft.offsets,
                 buffer_data(row_numbers)) &&
        RUN_STEP(kronecker_entries, run, factors, draft.indices,
                 a_values ? buffer_data(a_values) : NULL, b_values ? buffer_data(b_values) : NULL);
    if (!done) {
        return NULL;
    }
    /* The rows keep their order, and so the values their slots. */
    return filled == to_rows.rows ? draft_finish(&draft)
                                  : matrix_relabel(run, draft.matrix, &to_rows);
}

bool matrix_spread_factors(Run *run, Matrix **a, Matrix **b) {
    SCOPED_MATRIX *left = matrix_as_compressed(run, *a);
    SCOPED_MATRIX *right = matrix_as_compressed(run, *b);
    SCOPED_MATRIX *left_rows = filled_rows(run, left);
    SCOPED_MATRIX *right_rows = filled_rows(run, right);
    if (!left_rows || !right_rows) {
        return false;
    }
    run_note_kernel(run, "kronecker");
    SCOPED_BUFFER *a_values = room_for_values(run, left, left->entries * right->entries);
    SCOPED_BUFFER *b_values = room_for_values(run, right, left->entries * right->entries);
    KroneckerFactors factors = {left, right, left_rows, right_rows};
    SCOPED_MATRIX *pattern =
        failed(&run->error) ? NULL : product_pattern(run, &factors, a_values, b_values);
    return pattern && matrix_replace(a, with_values_of(run, pattern, left, a_values)) &&
           matrix_replace(b, with_values_of(run, pattern, right, b_values));
}
