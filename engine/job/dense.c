#include "engine/job/dense.h"

#include "engine/device/memory.h"
#include "engine/job/store.h"
#include "engine/ops/ops.h"

static Matrix *without_gaps(Run *run, Matrix *matrix, Scalar fill) {
    if (matrix->entries == (uint64_t)matrix->rows * matrix->cols) {
        SCOPED_MATRIX *dense = matrix_as_dense(run, matrix);
        return matrix_cast(run, dense, fill.type);
    }
    SCOPED_MATRIX *fills = matrix_constant(run, matrix->rows, matrix->cols, fill);
    return matrix_ewise(run, matrix, fills, MULTIPLY_FIRST, true, fill.type);
}

static bool copy_out(Run *run, Matrix *matrix, Scalar fill, Dense *dense) {
    Type type = type_with_fill(matrix->type, fill);
    SCOPED_MATRIX *full = without_gaps(run, matrix, scalar_cast(fill, type));
    if (!full) {
        return false;
    }
    *dense = (Dense){.type = type, .count = matrix_slots(full)};
    if (!matrix_is_iso(full)) {
        dense->values = buffer_copy_out(run, full->components[COMPONENT_VALUES]);
        return dense->values != NULL;
    }
    dense->values = memory_allocate(run, dense->count, type_size(type));
    for (uint64_t i = 0; dense->values && i < dense->count; i++) {
        scalar_store(full->iso_value, dense->values, i);
    }
    return dense->values != NULL;
}

bool result_to_dense(Run *run, const Graph *whole, Scalar fill, Dense *dense) {
    if (whole->record) {
        return fail(&run->error, STATUS_INVALID,
                    "the result's values are records, and the reply is an array of numbers; run "
                    "it as a job, and export that");
    }
    fill = fill.type == TYPE_AUTO ? graph_fill(whole) : fill;
    if (!whole->labels) {
        return copy_out(run, whole->matrix, fill, dense);
    }
    if (whole->labels->kind == IDS_TEXT) {
        return fail(&run->error, STATUS_INVALID,
                    "the result's values are text ids, and the reply is an array of numbers; give "
                    "type=int64 for positions in id order");
    }
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    Matrix *ids = spell_out_labels(&host, whole->matrix, whole->labels);
    if (ids) {
        copy_out(&host, ids, fill, dense);
    }
    matrix_release(ids);
    return run_end_part(&host, run);
}
