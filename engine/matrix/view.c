#include "engine/matrix/view.h"

#include "engine/matrix/distribution.h"

static const int READ_FLAG_OF[COMPONENT_COUNT] = {
    [COMPONENT_OFFSETS] = READ_ROWS,    [COMPONENT_ROW_LIST] = READ_ROWS,
    [COMPONENT_ROW_HASH] = READ_LOOKUP, [COMPONENT_BITMAP] = READ_ROWS,
    [COMPONENT_INDICES] = READ_INDICES, [COMPONENT_VALUES] = READ_VALUES,
};

static View assemble(const Matrix *matrix, const void *const addresses[COMPONENT_COUNT]) {
    bool hashed = matrix->format == FORMAT_HYPERSPARSE;
    return (View){
        .format = matrix->format,
        .type = matrix->type,
        .rows = matrix->rows,
        .cols = matrix->cols,
        .stored_rows = matrix->stored_rows,
        .hash_mask = hashed ? (uint32_t)(row_hash_cells(matrix->stored_rows) - 1) : 0,
        .slots = matrix_slots(matrix),
        .hash_secret = hash_secret(),
        .wide_offsets = matrix->wide_offsets,
        .iso_value = matrix->iso_value,
        .offsets = addresses[COMPONENT_OFFSETS],
        .row_list = addresses[COMPONENT_ROW_LIST],
        .row_hash = addresses[COMPONENT_ROW_HASH],
        .bitmap = addresses[COMPONENT_BITMAP],
        .indices = addresses[COMPONENT_INDICES],
        .values = addresses[COMPONENT_VALUES],
    };
}

bool component_is_read(Component component, int reads) {
    return (reads & READ_FLAG_OF[component]) != 0;
}

bool matrix_view(Run *run, Matrix *matrix, int reads, View *view) {
    if (matrix->distribution) {
        return matrix_require_whole(run, matrix);
    }
    const void *addresses[COMPONENT_COUNT] = {0};
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        if (matrix->components[i] && component_is_read((Component)i, reads)) {
            addresses[i] = buffer_read(run, matrix->components[i]);
            if (!addresses[i]) {
                return false;
            }
        }
    }
    *view = assemble(matrix, addresses);
    return true;
}

bool matrix_is_on_host(const Matrix *matrix) {
    bool is_there = matrix->shared && !matrix->distribution;
    for (int i = 0; is_there && i < COMPONENT_COUNT; i++) {
        is_there = !matrix->components[i] || buffer_host_data(matrix->components[i]);
    }
    return is_there;
}

bool matrix_host_view(const Matrix *matrix, View *view) {
    if (!matrix_is_on_host(matrix)) {
        return false;
    }
    const void *addresses[COMPONENT_COUNT] = {0};
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        addresses[i] = matrix->components[i] ? buffer_host_data(matrix->components[i]) : NULL;
    }
    *view = assemble(matrix, addresses);
    return true;
}

bool matrix_require_host_view(Run *run, const Matrix *matrix, View *view) {
    return matrix_require_whole(run, matrix) &&
           (matrix_host_view(matrix, view) ||
            fail(&run->error, STATUS_INTERNAL, "a matrix was read on the host, which has no copy"));
}
