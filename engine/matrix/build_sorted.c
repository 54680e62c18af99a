#include "engine/matrix/build_sorted.h"

#include "engine/base/integer.h"
#include "engine/device/memory.h"

enum { STRETCH = 1 << 16 }; /* Entries that a thread takes at a time. */

static bool stretch_ascends(const Triples *piece, uint64_t begin, uint64_t end) {
    const uint32_t *rows = piece->row_of;
    const uint32_t *cols = piece->col_of;
    uint32_t falls = 0;
    for (uint64_t i = begin; i < end; i++) {
        falls |= (rows[i] < rows[i - 1]) | ((rows[i] == rows[i - 1]) & (cols[i] <= cols[i - 1]));
    }
    return !falls;
}

bool piece_is_sorted(Run *run, const BuildShape *shape, const Triples *piece) {
    if (shape->mirror || piece->count == 0 || !run_continues(run)) {
        return false;
    }
    bool sorted = true;
#pragma omp parallel for num_threads(run_threads(run, piece->count))
    for (uint64_t begin = 1; begin < piece->count; begin += STRETCH) {
        if (__atomic_load_n(&sorted, __ATOMIC_RELAXED) &&
            !stretch_ascends(piece, begin, min_u64(begin + STRETCH, piece->count))) {
            __atomic_store_n(&sorted, false, __ATOMIC_RELAXED);
        }
    }
    return sorted;
}

static inline bool starts_row(const uint32_t *rows, uint64_t entry) {
    return entry == 0 || rows[entry] != rows[entry - 1];
}

static bool index_rows(Run *run, const Triples *piece, RowIndex *index) {
    const uint32_t *rows = piece->row_of;
    uint64_t stretches = divide_up(piece->count, STRETCH);
    SCOPED_MEMORY uint32_t *before = memory_zeroed(run, stretches + 1, sizeof *before);
    if (!before) {
        return false;
    }
#pragma omp parallel for num_threads(run_threads(run, piece->count))
    for (uint64_t i = 0; i < stretches; i++) {
        uint64_t end = min_u64((i + 1) * STRETCH, piece->count);
        uint32_t started = 0;
        for (uint64_t entry = i * STRETCH; entry < end; entry++) {
            started += starts_row(rows, entry);
        }
        before[i + 1] = started;
    }
    for (uint64_t i = 0; i < stretches; i++) {
        before[i + 1] += before[i];
    }
    if (!row_index_allocate(run, index, before[stretches])) {
        return false;
    }
#pragma omp parallel for num_threads(run_threads(run, piece->count))
    for (uint64_t i = 0; i < stretches; i++) {
        uint32_t next = before[i];
        for (uint64_t entry = i * STRETCH; next < before[i + 1]; entry++) {
            index->rows[next] = rows[entry];
            index->starts[next] = entry;
            next += starts_row(rows, entry);
        }
    }
    return true;
}

/* Takes over `items`, and gives back any room that it has to spare. */
static bool adopt(Run *run, Matrix *matrix, Component component, void *items, size_t size) {
    void *exact = memory_resize(run, items, matrix->entries, size);
    if (!exact) {
        memory_free(items);
        return false;
    }
    matrix->components[component] = buffer_adopt(run, exact, matrix->entries, size);
    return matrix->components[component] != NULL;
}

Matrix *matrix_adopt_sorted(Run *run, const BuildShape *shape, Triples *piece) {
    Format format =
        prefers_hypersparse(shape->rows, piece->count) ? FORMAT_HYPERSPARSE : FORMAT_SPARSE;
    SCOPED_MATRIX *matrix = matrix_create(run, format, shape->type, shape->rows, shape->cols);
    SCOPED_ROW_INDEX index = {0};
    if (!matrix || !index_rows(run, piece, &index)) {
        return NULL;
    }
    matrix->entries = piece->count;
    void *cols = piece->col_of;
    piece->col_of = NULL;
    if (!adopt(run, matrix, COMPONENT_INDICES, cols, sizeof(uint32_t))) {
        return NULL;
    }
    void *values = piece->values;
    piece->values = NULL;
    if (values && !adopt(run, matrix, COMPONENT_VALUES, values, type_size(shape->type))) {
        return NULL;
    }
    return matrix_set_rows(run, matrix, &index, false) ? matrix_retain(matrix) : NULL;
}
