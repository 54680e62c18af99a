#include "engine/ops/form.h"

#include <math.h>

#define METHOD_NAME(constant, name) name,
const char *const METHOD_NAMES[METHOD_COUNT] = {METHOD_LIST(METHOD_NAME)};

/* A dense kernel is about this many times as fast for each slot as a sparse one for each entry. */
static const double DENSE_GAIN = 8;

AccumulatorHint method_accumulator(Method method) {
    if (method == METHOD_GUSTAVSON) {
        return ACCUMULATOR_DENSE;
    }
    return method == METHOD_HASH ? ACCUMULATOR_HASH : ACCUMULATOR_AUTO;
}

static Extent transposed(Extent extent) {
    return (Extent){extent.format, extent.cols, extent.rows, extent.entries};
}

Extent matrix_extent(const Matrix *matrix, bool transpose) {
    Extent extent = {matrix->format, matrix->rows, matrix->cols, (double)matrix->entries};
    return transpose ? transposed(extent) : extent;
}

double even_products(Extent a, Extent b) {
    return a.entries * mean_length(b.entries, b.rows);
}

double dot_steps(const ProductShape *shape) {
    double a_length = mean_length(shape->a.entries, shape->a.rows);
    double b_length = mean_length(shape->b.entries, shape->b.cols);
    return shape->mask_entries * fmin(a_length, b_length);
}

double spmm_rows(Extent a) {
    return a.format == FORMAT_HYPERSPARSE ? fmin(a.rows, a.entries) : a.rows;
}

bool extent_is_crowded(Extent extent) {
    return format_is_dense(extent.format) && extent.entries > 0 &&
           extent.entries * DENSE_GAIN >= extent.rows * extent.cols;
}

/* An SpMM holds its whole result. Where less is wanted, that must not dwarf the dense operand. */
static bool spmm_pays(const ProductShape *shape, Extent sparse, Extent dense) {
    double rows = spmm_rows(sparse);
    if (!extent_is_crowded(dense) || (shape->is_cut_down && rows > 2 * dense.rows)) {
        return false;
    }
    return !shape->has_plain_mask || shape->mask_entries * DENSE_GAIN >= rows * dense.cols;
}

/* Dot products have the better kernels, so rows must win by a wide margin. */
static bool rows_beat_dots(const ProductShape *shape) {
    const double steps_per_dot = 8;
    const double steps_per_product = 4;
    double by_dots = dot_steps(shape) + shape->mask_entries * steps_per_dot;
    double by_rows = (shape->products + shape->mask_entries) * steps_per_product;
    return by_rows < by_dots;
}

ProductForm product_form(const ProductShape *shape) {
    Extent a = shape->a;
    Extent b = shape->b;
    if (method_accumulator(shape->method) != ACCUMULATOR_AUTO) {
        return FORM_ROWS;
    }
    bool may_dot = shape->has_plain_mask && shape->method != METHOD_SAXPY;
    bool both_dense = format_is_dense(a.format) && format_is_dense(b.format);
    if (may_dot && (shape->method == METHOD_DOT || both_dense)) {
        return FORM_DOTS;
    }
    /* An SpMM takes a hypersparse matrix's stored rows, whose numbers are not the rows' own. */
    bool loses_rows = a.format == FORMAT_HYPERSPARSE && (shape->reads & READS_I);
    if (!loses_rows && spmm_pays(shape, a, b)) {
        return FORM_SPMM;
    }
    bool has_long_columns = b.format == FORMAT_SPARSE && b.entries >= b.cols;
    if (a.rows > 1 && has_long_columns && spmm_pays(shape, transposed(b), transposed(a))) {
        return FORM_SPMM_TRANSPOSED;
    }
    bool both_compressed = !format_is_dense(a.format) && b.format == FORMAT_SPARSE;
    return !may_dot || (both_compressed && rows_beat_dots(shape)) ? FORM_ROWS : FORM_DOTS;
}
