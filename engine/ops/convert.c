#include "engine/ops/convert.h"

#include "engine/matrix/draft.h"
#include "engine/ops/convert_steps.h"
#include "engine/ops/distributed_ops.h"

static bool draft_cleared(Run *run, Draft *draft, uint32_t rows, uint32_t cols, Content content) {
    const Backend *backend = run->device->backend;
    uint64_t slots = (uint64_t)rows * cols;
    return draft_dense(run, draft, FORMAT_BITMAP, rows, cols, content) &&
           backend->fill(run, draft->bitmap, 0, slots) &&
           (!draft->values ||
            backend->fill(run, draft->values, 0, slots * type_size(draft->matrix->type)));
}

static Matrix *spread_out(Run *run, Matrix *matrix) {
    SCOPED_DRAFT draft = {0};
    if (!draft_cleared(run, &draft, matrix->rows, matrix->cols, content_of(matrix)) ||
        !RUN_STEP(spread_entries, run, matrix, draft.bitmap, draft.values)) {
        return NULL;
    }
    draft.matrix->entries = matrix->entries;
    return draft_finish(&draft);
}

/* In a hypersparse or full matrix each slot is already an entry, so the values are shared. */
static Matrix *reindex_as_sparse(Run *run, Matrix *matrix) {
    Matrix *sparse = matrix_create(run, FORMAT_SPARSE, matrix->type, matrix->rows, matrix->cols);
    SCOPED_DRAFT draft = {.matrix = sparse};
    if (!sparse) {
        return NULL;
    }
    sparse->entries = matrix->entries;
    sparse->iso_value = matrix->iso_value;
    matrix_set_component(sparse, COMPONENT_VALUES, matrix->components[COMPONENT_VALUES]);
    matrix_set_component(sparse, COMPONENT_INDICES, matrix->components[COMPONENT_INDICES]);
    if (matrix->format == FORMAT_FULL) {
        draft.indices =
            matrix_allocate(run, sparse, COMPONENT_INDICES, sparse->entries, sizeof(uint32_t));
        if (!draft.indices || !RUN_STEP(write_columns, run, matrix, draft.indices)) {
            return NULL;
        }
    }
    bool done = draft_offsets(run, &draft, NULL) &&
                RUN_STEP(write_offsets, run, matrix, sparse->wide_offsets, draft.offsets);
    return done ? draft_finish(&draft) : NULL;
}

Matrix *convert_format(Run *run, Matrix *matrix, Format format) {
    Matrix *converted = format == FORMAT_BITMAP ? spread_out(run, matrix)
                        : matrix->distribution  ? distributed_as_sparse(run, matrix)
                        : matrix->format == FORMAT_BITMAP
                            ? run->device->backend->compress(run, matrix)
                            : reindex_as_sparse(run, matrix);
    if (converted) {
        converted->symmetric = matrix->symmetric;
        converted->loop_free = matrix->loop_free;
    }
    return converted;
}

Matrix *convert_type(Run *run, Matrix *matrix, Type type) {
    if (matrix->distribution) {
        return distributed_cast(run, matrix, type);
    }
    SCOPED_BUFFER *values = buffer_create(run, matrix_slots(matrix), type_size(type));
    bool done = values && RUN_STEP(cast_values, run, matrix, type, buffer_data(values));
    return done ? matrix_with_values(run, matrix, type, values) : NULL;
}

Matrix *alias_as_symmetric(Run *run, Matrix *matrix) {
    Matrix *alias = matrix->distribution ? matrix_distribute_like(run, matrix_part(matrix), matrix)
                                         : matrix_alias(run, matrix);
    if (alias) {
        alias->symmetric = true;
    }
    return alias;
}

Matrix *transpose_dense(Run *run, Matrix *matrix) {
    SCOPED_DRAFT draft = {0};
    if (!draft_dense(run, &draft, matrix->format, matrix->cols, matrix->rows, content_of(matrix)) ||
        !RUN_STEP(transpose_slots, run, matrix, draft.bitmap, draft.values)) {
        return NULL;
    }
    draft.matrix->entries = matrix->entries;
    return draft_finish(&draft);
}

Matrix *relabel_dense(Run *run, Matrix *matrix, const Relabel *relabel) {
    SCOPED_DRAFT draft = {0};
    uint64_t entries = 0;
    bool done = draft_cleared(run, &draft, relabel->rows, relabel->cols, content_of(matrix)) &&
                RUN_STEP(relabel_slots, run, matrix, relabel, draft.bitmap, draft.values, &entries);
    return done ? draft_finish_bitmap(&draft, entries) : NULL;
}
