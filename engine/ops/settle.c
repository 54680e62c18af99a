/* Bringing a matrix into the form in which a graph keeps it. Each step changes an alias of the
 * matrix, so whatever it leaves alone stays shared. */
#include "engine/ops/settle.h"

#include <inttypes.h>

#include "engine/matrix/build.h"
#include "engine/matrix/view.h"
#include "engine/ops/convert.h"

enum { STRETCH = 1 << 16 }; /* Slots that a thread takes at a time. */

Format matrix_best_format(const Matrix *matrix) {
    uint64_t slots = (uint64_t)matrix->rows * matrix->cols;
    if (matrix->entries > 0 && matrix->entries == slots) {
        return FORMAT_FULL;
    }
    /* Products read a vector at random, which repays a bitmap at a lower density. */
    uint64_t dense_from = matrix->rows == 1 ? slots / 10 : slots / 5 * 2;
    if (matrix->entries > dense_from && (matrix->rows == 1 || slots > 64)) {
        return FORMAT_BITMAP;
    }
    return prefers_hypersparse(matrix->rows, matrix->entries) ? FORMAT_HYPERSPARSE : FORMAT_SPARSE;
}

/* Compares bits, so that NaN equals itself and -0 is kept apart from 0. */
static bool all_equal(const View *view, uint64_t begin, uint64_t end, Scalar value) {
    for (uint64_t slot = begin; slot < end; slot++) {
        if (view_present(view, slot) && !scalar_same_bits(view_value(view, slot), value)) {
            return false;
        }
    }
    return true;
}

static void drop_equal_values(Run *run, Matrix *matrix, const View *view) {
    uint64_t first = 0;
    while (first < view->slots && !view_present(view, first)) {
        first++;
    }
    Scalar value = first < view->slots ? view_value(view, first)
                                       : scalar_cast(scalar_bool(true), matrix->type);
    bool equal = all_equal(view, first, min_u64(first + STRETCH, view->slots), value);
#pragma omp parallel for num_threads(equal ? run_threads(run, view->slots) : 1)
    for (uint64_t begin = first + STRETCH; begin < view->slots; begin += STRETCH) {
        if (__atomic_load_n(&equal, __ATOMIC_RELAXED) &&
            !all_equal(view, begin, min_u64(begin + STRETCH, view->slots), value)) {
            __atomic_store_n(&equal, false, __ATOMIC_RELAXED);
        }
    }
    if (equal) {
        matrix_set_component(matrix, COMPONENT_VALUES, NULL);
        matrix->iso_value = value;
    }
}

static bool list_filled_rows(Run *run, const View *view, RowIndex *index) {
    if (!row_index_allocate(run, index, min_u64(view->stored_rows, view->slots))) {
        return false;
    }
    index->count = 0;
    for (uint32_t position = 0; position < view->stored_rows; position++) {
        if (view_row_length(view, position) > 0) {
            index->rows[index->count] = view_row_at(view, position);
            index->starts[index->count++] = view_offset(view, position);
        }
    }
    return true;
}

static Matrix *make_compressed(Run *run, Matrix *alias, Format format, bool wide) {
    SCOPED_MATRIX *matrix = format_is_dense(alias->format)
                                ? convert_format(run, alias, FORMAT_SPARSE)
                                : matrix_retain(alias);
    View view;
    if (!matrix || !matrix_view(run, matrix, READ_ROWS, &view)) {
        return NULL;
    }
    if (format == view.format && wide == view.wide_offsets &&
        (format == FORMAT_SPARSE || !view_has_empty_row(&view))) {
        return matrix_retain(matrix);
    }
    SCOPED_ROW_INDEX index = {0};
    matrix->format = format;
    bool done = list_filled_rows(run, &view, &index) && matrix_set_rows(run, matrix, &index, wide);
    return done ? matrix_retain(matrix) : NULL;
}

static Matrix *make_dense(Run *run, Matrix *alias, Format format) {
    uint64_t slots = (uint64_t)alias->rows * alias->cols;
    if (format == FORMAT_FULL && alias->entries < slots) {
        fail(&run->error, STATUS_INVALID,
             "`storage` is full, but only %" PRIu64 " of the %" PRIu64
             " entries are present; use bitmap or sparse",
             alias->entries, slots);
        return NULL;
    }
    if (format == alias->format) {
        return matrix_retain(alias);
    }
    if (alias->entries < slots) {
        return convert_format(run, alias, FORMAT_BITMAP);
    }
    /* With every entry present, the values are in the same order in every format. */
    for (Component component = 0; component < COMPONENT_COUNT; component++) {
        if (component != COMPONENT_VALUES) {
            matrix_set_component(alias, component, NULL);
        }
    }
    alias->format = format;
    alias->stored_rows = alias->rows;
    alias->wide_offsets = false;
    if (format == FORMAT_FULL) {
        return matrix_retain(alias);
    }
    void *bitmap = matrix_allocate(run, alias, COMPONENT_BITMAP, slots, 1);
    return bitmap && run->device->backend->fill(run, bitmap, 1, slots) ? matrix_retain(alias)
                                                                       : NULL;
}

Matrix *matrix_settle(Run *run, Matrix *matrix, Format format, bool force_wide_offsets) {
    View view;
    SCOPED_MATRIX *alias = matrix ? matrix_alias(run, matrix) : NULL;
    if (!alias || !matrix_view(run, matrix, READ_ENTRIES, &view)) {
        return NULL;
    }
    if (view.values) {
        drop_equal_values(run, alias, &view);
    }
    format = format == FORMAT_AUTO ? matrix_best_format(matrix) : format;
    bool wide = force_wide_offsets || matrix->entries > UINT32_MAX;
    return format_is_dense(format) ? make_dense(run, alias, format)
                                   : make_compressed(run, alias, format, wide);
}
