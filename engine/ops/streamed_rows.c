/* SpMV and SpMM in one sweep: each panel of A gives its rows of the result. */
#include "engine/matrix/draft.h"
#include "engine/ops/divide_steps.h"
#include "engine/ops/operands.h"
#include "engine/ops/streamed.h"

typedef struct {
    Matrix *right;
    const SpmvOptions *spmv; /* One of these two is NULL. */
    const MxmOptions *spmm;
    uint32_t width;
    Draft result;
    uint64_t entries;
} RowsProduct;

static void rows_product_free(RowsProduct *product) {
    draft_discard(&product->result);
}

static bool multiply_panel(Run *run, const Panel *panel, void *context) {
    RowsProduct *product = context;
    SCOPED_MATRIX *rows = product->spmv
                              ? local_spmv(run, panel->matrix, product->right, product->spmv)
                              : local_spmm(run, panel->matrix, product->right, product->spmm);
    SCOPED_MATRIX *dense = matrix_as_dense(run, rows);
    if (!dense) {
        return false;
    }
    const Draft *result = &product->result;
    uint64_t first = (uint64_t)panel->first_row * product->width;
    product->entries += dense->entries;
    return RUN_STEP(write_slots, run, dense,
                    (char *)result->values + first * type_size(dense->type),
                    result->bitmap + first);
}

/* Dense, by stored row of `whole`. */
static Matrix *sweep_rows(Run *run, Matrix *whole, Type output, RowsProduct *product) {
    PanelScratch scratch = {.row_bytes = VECTOR_SCRATCH.row_bytes * product->width};
    uint32_t rows = product->spmv ? 1 : whole->stored_rows;
    uint32_t cols = product->spmv ? whole->stored_rows : product->width;
    SCOPED_PANELS panels = {0};
    bool done =
        panels_open(run, whole, scratch, &panels) &&
        draft_dense(run, &product->result, FORMAT_BITMAP, rows, cols, content_valued(output)) &&
        panels_sweep(run, &panels, multiply_panel, product);
    return done ? draft_finish_bitmap(&product->result, product->entries) : NULL;
}

static Matrix *left_operand(Run *run, Matrix *a, Signature signature, bool transpose) {
    SCOPED_MATRIX *typed =
        typed_operand(run, a, semiring_reads_first(signature.semiring), transpose, signature.first);
    return matrix_as_compressed(run, typed);
}

Matrix *streamed_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    Signature signature = signature_for(options->semiring, options->type, options->estimate);
    SCOPED_MATRIX *whole = left_operand(run, a, signature, options->transpose_a);
    if (!whole) {
        return NULL;
    }
    /* Sending a panel takes far longer than its product, so the mask waits for the end. */
    SpmvOptions on_panel = {
        .semiring = options->semiring,
        .type = options->type,
        .always_pull = x->cols <= whole->entries, /* Else a dense x would outweigh the graph. */
        .deterministic = options->deterministic,
        .reused = options->reused && run->streaming->layout.plans,
        .estimate = options->estimate,
    };
    SCOPED_MATRIX *right =
        typed_operand(run, x, semiring_reads_second(options->semiring), false, signature.second);
    if (!right || (on_panel.always_pull && !matrix_replace(&right, matrix_as_dense(run, right)))) {
        return NULL;
    }
    CLEANUP(rows_product_free) RowsProduct product = {right, .spmv = &on_panel, .width = 1};
    SCOPED_MATRIX *by_position = sweep_rows(run, whole, signature.output, &product);
    SCOPED_MATRIX *y = columns_by_row_number(run, by_position, whole);
    return matrix_mask(run, y, options->mask);
}

Matrix *streamed_spmm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    Signature signature = signature_for(options->semiring, options->type, options->estimate);
    SCOPED_MATRIX *whole = left_operand(run, a, signature, false);
    SCOPED_MATRIX *typed = typed_operand(run, b, semiring_reads_second(options->semiring),
                                         options->transpose_b, signature.second);
    SCOPED_MATRIX *right = matrix_as_dense(run, typed);
    if (!whole || !right) {
        return NULL;
    }
    MxmOptions on_panel = *options;
    on_panel.transpose_b = false;
    CLEANUP(rows_product_free)
    RowsProduct product = {right, .spmm = &on_panel, .width = right->cols};
    SCOPED_MATRIX *by_position = sweep_rows(run, whole, signature.output, &product);
    SCOPED_MATRIX *all = rows_by_row_number(run, by_position, whole);
    SCOPED_MATRIX *masked = matrix_mask(run, all, options->mask);
    return matrix_cut_down(run, masked, options);
}
