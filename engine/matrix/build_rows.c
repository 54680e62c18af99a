/* The components that say where a compressed matrix's rows are. */
#include "engine/device/memory.h"
#include "engine/matrix/build.h"

bool row_index_allocate(Run *run, RowIndex *index, uint32_t count) {
    index->count = count;
    index->rows = memory_allocate(run, count, sizeof *index->rows);
    index->starts = memory_allocate(run, count, sizeof *index->starts);
    return index->rows && index->starts;
}

void row_index_free(RowIndex *index) {
    memory_free(index->rows);
    memory_free(index->starts);
    *index = (RowIndex){0};
}

bool matrix_hash_rows(Run *run, Matrix *matrix, const uint32_t *row_list) {
    uint64_t cells = row_hash_cells(matrix->stored_rows);
    uint32_t *hash = matrix_allocate(run, matrix, COMPONENT_ROW_HASH, cells, sizeof *hash);
    if (!hash) {
        return false;
    }
    memset(hash, 0xff, cells * sizeof *hash);
    uint32_t mask = (uint32_t)(cells - 1);
#pragma omp parallel for num_threads(run_threads(run, matrix->stored_rows))
    for (uint32_t position = 0; position < matrix->stored_rows; position++) {
        uint32_t cell = hash_cell(row_list[position], hash_secret(), cells);
        while (!__atomic_compare_exchange_n(&hash[cell], &(uint32_t){NO_INDEX}, position, false,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            cell = (cell + 1) & mask;
        }
    }
    return true;
}

static bool list_rows(Run *run, Matrix *matrix, const RowIndex *index) {
    Buffer *list = buffer_from_host(run, index->rows, index->count, sizeof *index->rows);
    matrix->components[COMPONENT_ROW_LIST] = list;
    return list && matrix_hash_rows(run, matrix, index->rows);
}

bool matrix_set_rows(Run *run, Matrix *matrix, const RowIndex *index, bool force_wide_offsets) {
    bool listed = matrix->format == FORMAT_HYPERSPARSE;
    bool wide = force_wide_offsets || matrix->entries > UINT32_MAX;
    matrix->wide_offsets = wide;
    matrix->stored_rows = listed ? index->count : matrix->rows;
    matrix_set_component(matrix, COMPONENT_ROW_LIST, NULL);
    matrix_set_component(matrix, COMPONENT_ROW_HASH, NULL);
    void *offsets = matrix_allocate(run, matrix, COMPONENT_OFFSETS,
                                    (uint64_t)matrix->stored_rows + 1, wide ? 8 : 4);
    if (!offsets) {
        return false;
    }
    /* Each row also gives its start to the empty rows before it. The last turn is for the end. */
#pragma omp parallel for num_threads(run_threads(run, matrix->stored_rows))
    for (uint64_t i = 0; i <= index->count; i++) {
        bool is_end = i == index->count;
        uint64_t first = listed || i == 0 ? i : index->rows[i - 1] + 1;
        uint64_t last = listed ? i : is_end ? matrix->rows : index->rows[i];
        for (uint64_t position = first; position <= last; position++) {
            offset_store(offsets, wide, position, is_end ? matrix->entries : index->starts[i]);
        }
    }
    return !listed || list_rows(run, matrix, index);
}

bool view_has_empty_row(const View *view) {
    for (uint32_t position = 0; position < view->stored_rows; position++) {
        if (view_row_length(view, position) == 0) {
            return true;
        }
    }
    return false;
}
