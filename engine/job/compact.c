#include "engine/job/compact.h"

#include "engine/ops/convert.h"
#include "engine/ops/ops.h"

/* Below this, a pass costs more than the memory is worth. */
enum { LEAST_COMPACTED_BYTES = 32 << 10 };

static bool has_idle_rows(const Matrix *matrix) {
    return !format_is_dense(matrix->format) &&
           prefers_hypersparse(matrix->stored_rows, matrix->entries);
}

/* Keeps the order of the slots, so columns that had one pattern still do. */
static bool compact(Run *run, Matrix **matrix) {
    if ((*matrix)->format == FORMAT_BITMAP &&
        !matrix_replace(matrix, convert_format(run, *matrix, FORMAT_SPARSE))) {
        return false;
    }
    /* Relabelling lists the rows afresh, even if it moves none. */
    Relabel in_place = {.rows = (*matrix)->rows, .cols = (*matrix)->cols};
    if (has_idle_rows(*matrix) &&
        !matrix_replace(matrix, matrix_relabel(run, *matrix, &in_place))) {
        return false;
    }
    return matrix_share(run, *matrix);
}

bool result_compact(Run *run, Result *result) {
    const Matrix *matrix = result->whole->matrix;
    bool has_idle_slots =
        matrix->format == FORMAT_BITMAP && fills_few(matrix->entries, matrix_slots(matrix));
    if (!(has_idle_slots || has_idle_rows(matrix)) ||
        result_bytes(result) < LEAST_COMPACTED_BYTES) {
        return true;
    }
    for (int i = 0; i < result->column_count; i++) {
        if (!compact(run, &result->columns[i].matrix)) {
            return false;
        }
    }
    return compact(run, &result->whole->matrix);
}
