/* Bringing a matrix into the form in which a graph keeps it. Each step changes an alias of the
 * matrix, so whatever it leaves alone stays shared. */
#include <inttypes.h>

#include "engine/device/memory.h"
#include "engine/matrix/build.h"
#include "engine/matrix/view.h"

enum { STRETCH = 1 << 16 }; /* Slots or rows that a thread takes at a time. */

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

static void drop_component(Matrix *matrix, Component component) {
    buffer_release(matrix->components[component]);
    matrix->components[component] = NULL;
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

static void drop_equal_values(Run *run, Matrix *matrix, View *view) {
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
        drop_component(matrix, COMPONENT_VALUES);
        matrix->iso_value = value;
        view->iso_value = value;
        view->values = NULL;
    }
}

static uint32_t count_filled_rows(const View *view, uint64_t begin, uint64_t end) {
    uint32_t filled = 0;
    for (uint64_t position = begin; position < end; position++) {
        filled += view_offset(view, position) < view_offset(view, position + 1);
    }
    return filled;
}

static bool list_filled_rows(Run *run, const View *view, RowIndex *index) {
    uint64_t stretches = divide_up(view->stored_rows, STRETCH);
    SCOPED_MEMORY uint32_t *before = memory_zeroed(run, stretches + 1, sizeof *before);
    if (!before) {
        return false;
    }
#pragma omp parallel for num_threads(run_threads(run, view->stored_rows))
    for (uint64_t i = 0; i < stretches; i++) {
        before[i + 1] =
            count_filled_rows(view, i * STRETCH, min_u64((i + 1) * STRETCH, view->stored_rows));
    }
    for (uint64_t i = 0; i < stretches; i++) {
        before[i + 1] += before[i];
    }
    if (!row_index_allocate(run, index, before[stretches])) {
        return false;
    }
#pragma omp parallel for num_threads(run_threads(run, view->stored_rows))
    for (uint64_t i = 0; i < stretches; i++) {
        uint32_t next = before[i];
        for (uint32_t position = i * STRETCH; next < before[i + 1]; position++) {
            Span span = view_stored_row(view, position);
            index->rows[next] = view_row_at(view, position);
            index->starts[next] = span.begin;
            next += span.begin < span.end;
        }
    }
    return true;
}

static bool recompress(Run *run, Matrix *matrix, const View *view, Format format, bool wide) {
    if (format == view->format && wide == view->wide_offsets &&
        (format == FORMAT_SPARSE ||
         count_filled_rows(view, 0, view->stored_rows) == view->stored_rows)) {
        return true;
    }
    SCOPED_ROW_INDEX index = {0};
    matrix->format = format;
    return list_filled_rows(run, view, &index) && matrix_set_rows(run, matrix, &index, wide);
}

/* Where each of a dense matrix's rows will start once it is compressed. */
static uint64_t *compressed_offsets(Run *run, const View *dense) {
    uint64_t *offsets = memory_zeroed(run, (uint64_t)dense->rows + 1, sizeof *offsets);
    if (!offsets) {
        return NULL;
    }
#pragma omp parallel for num_threads(run_threads(run, dense->slots))
    for (uint32_t row = 0; row < dense->rows; row++) {
        Span span = view_stored_row(dense, row);
        uint64_t count = 0;
        for (uint64_t slot = span.begin; slot < span.end; slot++) {
            count += view_present(dense, slot);
        }
        offsets[row + 1] = count;
    }
    for (uint32_t row = 0; row < dense->rows; row++) {
        offsets[row + 1] += offsets[row];
    }
    return offsets;
}

static bool compress(Run *run, Matrix *matrix, const View *dense, Format format, bool wide) {
    SCOPED_MEMORY uint64_t *offsets = compressed_offsets(run, dense);
    uint32_t *indices =
        matrix_allocate(run, matrix, COMPONENT_INDICES, matrix->entries, sizeof *indices);
    void *values = dense->values ? matrix_allocate(run, matrix, COMPONENT_VALUES, matrix->entries,
                                                   type_size(matrix->type))
                                 : NULL;
    if (!offsets || !indices || (dense->values && !values)) {
        return false;
    }
#pragma omp parallel for num_threads(run_threads(run, dense->slots))
    for (uint32_t row = 0; row < dense->rows; row++) {
        uint64_t place = offsets[row];
        uint64_t slot = view_offset(dense, row);
        for (uint32_t col = 0; col < dense->cols; col++, slot++) {
            if (!view_present(dense, slot)) {
                continue;
            }
            if (values) {
                scalar_store(view_value(dense, slot), values, place);
            }
            indices[place++] = col;
        }
    }
    drop_component(matrix, COMPONENT_BITMAP);
    matrix->format = format;
    View rows = {.format = FORMAT_SPARSE,
                 .stored_rows = dense->rows,
                 .wide_offsets = true,
                 .offsets = offsets};
    SCOPED_ROW_INDEX index = {0};
    return list_filled_rows(run, &rows, &index) && matrix_set_rows(run, matrix, &index, wide);
}

static bool fill_component(Run *run, Matrix *matrix, Component component, size_t size, int byte) {
    uint64_t slots = (uint64_t)matrix->rows * matrix->cols;
    char *bytes = matrix_allocate(run, matrix, component, slots, size);
    if (!bytes) {
        return false;
    }
#pragma omp parallel for num_threads(run_threads(run, slots))
    for (uint64_t begin = 0; begin < slots; begin += STRETCH) {
        memset(bytes + begin * size, byte, min_u64(STRETCH, slots - begin) * size);
    }
    return true;
}

/* From a compressed matrix with absent entries to a bitmap. */
static bool scatter(Run *run, Matrix *matrix, const View *view) {
    if (!fill_component(run, matrix, COMPONENT_BITMAP, 1, 0) ||
        (view->values &&
         !fill_component(run, matrix, COMPONENT_VALUES, type_size(matrix->type), 0))) {
        return false;
    }
    uint8_t *bitmap = buffer_data(matrix->components[COMPONENT_BITMAP]);
    void *values = view->values ? buffer_data(matrix->components[COMPONENT_VALUES]) : NULL;
#pragma omp parallel for num_threads(run_threads(run, view->slots))
    for (uint32_t position = 0; position < view->stored_rows; position++) {
        Span span = view_stored_row(view, position);
        uint64_t row_start = (uint64_t)view_row_at(view, position) * view->cols;
        for (uint64_t slot = span.begin; slot < span.end; slot++) {
            bitmap[row_start + view->indices[slot]] = 1;
            if (values) {
                scalar_store(view_value(view, slot), values, row_start + view->indices[slot]);
            }
        }
    }
    return true;
}

static bool make_dense(Run *run, Matrix *matrix, const View *view, Format format) {
    uint64_t slots = (uint64_t)matrix->rows * matrix->cols;
    if (format == FORMAT_FULL && matrix->entries < slots) {
        return fail(&run->error, STATUS_INVALID,
                    "`storage` is full, but only %" PRIu64 " of the %" PRIu64
                    " entries are present; use bitmap or sparse",
                    matrix->entries, slots);
    }
    /* With every entry present, the values are in the same order in every format. */
    if (format == FORMAT_FULL) {
        drop_component(matrix, COMPONENT_BITMAP);
    } else if (view->format != FORMAT_BITMAP &&
               !(matrix->entries == slots ? fill_component(run, matrix, COMPONENT_BITMAP, 1, 1)
                                          : scatter(run, matrix, view))) {
        return false;
    }
    drop_component(matrix, COMPONENT_OFFSETS);
    drop_component(matrix, COMPONENT_ROW_LIST);
    drop_component(matrix, COMPONENT_ROW_HASH);
    drop_component(matrix, COMPONENT_INDICES);
    matrix->format = format;
    matrix->stored_rows = matrix->rows;
    matrix->wide_offsets = false;
    return true;
}

Matrix *matrix_settle(Run *run, Matrix *matrix, Format format, bool force_wide_offsets) {
    View view;
    SCOPED_MATRIX *settled = matrix ? matrix_alias(run, matrix) : NULL;
    if (!settled || !matrix_view(run, matrix, READ_ENTRIES, &view)) {
        return NULL;
    }
    if (view.values) {
        drop_equal_values(run, settled, &view);
    }
    format = format == FORMAT_AUTO ? matrix_best_format(matrix) : format;
    bool wide = force_wide_offsets || matrix->entries > UINT32_MAX;
    bool done = format_is_dense(format)        ? make_dense(run, settled, &view, format)
                : format_is_dense(view.format) ? compress(run, settled, &view, format, wide)
                                               : recompress(run, settled, &view, format, wide);
    return done ? matrix_retain(settled) : NULL;
}
