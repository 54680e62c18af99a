#include "engine/linear/region.h"

#include "engine/ops/index.h"

Matrix *matrix_in_region(Run *run, Matrix *matrix, WriteRegion region) {
    Filter in_rows = {.pattern = region.rows, .by_row = true};
    Filter in_cols = {.pattern = region.cols, .by_col = true};
    SCOPED_MATRIX *rows =
        region.rows ? matrix_filter(run, matrix, &in_rows) : matrix_retain(matrix);
    return region.cols ? matrix_filter(run, rows, &in_cols) : matrix_retain(rows);
}

/* Every place in the chosen rows and columns, as the Kronecker product of a column and a row. */
static Matrix *region_pattern(Run *run, WriteRegion region, uint32_t rows, uint32_t cols) {
    SCOPED_MATRIX *down =
        region.rows ? matrix_retain(region.rows) : matrix_constant(run, 1, rows, scalar_bool(true));
    SCOPED_MATRIX *across =
        region.cols ? matrix_retain(region.cols) : matrix_constant(run, 1, cols, scalar_bool(true));
    if (rows == 1 && !region.rows) {
        return matrix_retain(across);
    }
    SCOPED_MATRIX *column = matrix_transpose(run, down);
    return matrix_spread_factors(run, &column, &across) ? matrix_retain(across) : NULL;
}

Matrix *number_in_region(Run *run, const Frame *frame, Scalar number, WriteRegion region,
                         Mask mask) {
    uint32_t rows = frame->row_ids ? frame->row_ids->count : 1;
    uint32_t cols = frame->col_ids->count;
    SCOPED_MATRIX *places = NULL;
    if (mask.pattern && !mask.complement) {
        places = matrix_in_region(run, mask.pattern, region);
    } else {
        SCOPED_MATRIX *all = region.rows || region.cols ? region_pattern(run, region, rows, cols)
                                                        : matrix_constant(run, rows, cols, number);
        places = matrix_mask(run, all, mask);
    }
    return places ? matrix_with_iso(run, places, number) : NULL;
}
