/* Vectors whose values are positions: gathering and scattering by them. */
#include "engine/ops/index.h"

#include "engine/ops/dense_slots.h"
#include "engine/ops/index_steps.h"

Matrix *vector_counting(Run *run, Type type, int64_t first, uint32_t length) {
    SCOPED_MATRIX *vector = vector_create(run, type, length);
    bool done = vector && RUN_STEP(count_up, run, first, length, type, values_of(vector));
    return done ? matrix_retain(vector) : NULL;
}

Matrix *vector_positions_among(Run *run, Matrix *numbers, Matrix *sorted, int64_t first,
                               uint32_t count) {
    SCOPED_MATRIX *wide = matrix_cast(run, numbers, TYPE_INT64);
    SCOPED_BUFFER *positions =
        wide ? buffer_create(run, matrix_slots(wide), sizeof(int32_t)) : NULL;
    bool done = positions &&
                RUN_STEP(find_positions, run, wide, sorted, first, count, buffer_data(positions));
    return done ? matrix_with_values(run, wide, TYPE_INT32, positions) : NULL;
}

static bool gather(Run *run, Matrix *positions, Matrix *source, void *values, uint8_t *found) {
    return is_dense_on_cpu(run, source)
               ? cpu_gather_dense(run, positions, source, values, found)
               : RUN_STEP(gather_values, run, positions, source, values, found);
}

Matrix *vector_gather(Run *run, Matrix *source, Matrix *positions) {
    if (!source || !positions) {
        return NULL;
    }
    run_note_kernel(run, "gather");
    uint64_t slots = matrix_slots(positions);
    SCOPED_BUFFER *values = buffer_create(run, slots, type_size(source->type));
    SCOPED_BUFFER *found = source->entries < source->cols ? buffer_create(run, slots, 1) : NULL;
    if (failed(&run->error) ||
        !gather(run, positions, source, buffer_data(values), found ? buffer_data(found) : NULL)) {
        return NULL;
    }
    SCOPED_MATRIX *gathered = matrix_with_values(run, positions, source->type, values);
    SCOPED_MATRIX *flags = matrix_with_values(run, positions, TYPE_BOOL, found);
    return found ? matrix_where(run, gathered, flags) : matrix_retain(gathered);
}

Matrix *vector_own_positions(Run *run, Matrix *vector) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, vector);
    SCOPED_MATRIX *listed = matrix_as_compressed(run, pattern);
    return listed
               ? matrix_with_values(run, listed, TYPE_INT32, listed->components[COMPONENT_INDICES])
               : NULL;
}

/* A row for each entry of a compressed vector, with its value in the column that `columns` has. */
static Matrix *entry_to_each_row(Run *run, Matrix *vector, Buffer *columns, uint32_t cols) {
    uint32_t rows = (uint32_t)vector->entries;
    SCOPED_MATRIX *matrix = matrix_create(run, FORMAT_SPARSE, vector->type, rows, cols);
    void *offsets =
        matrix ? matrix_allocate(run, matrix, COMPONENT_OFFSETS, rows + 1ULL, sizeof(uint32_t))
               : NULL;
    if (!offsets || !RUN_STEP(count_up, run, 0, rows + 1ULL, TYPE_INT32, offsets)) {
        return NULL;
    }
    matrix->entries = rows;
    matrix->iso_value = vector->iso_value;
    matrix_set_component(matrix, COMPONENT_INDICES, columns);
    matrix_set_component(matrix, COMPONENT_VALUES, vector->components[COMPONENT_VALUES]);
    return matrix_retain(matrix);
}

Matrix *vector_spread(Run *run, Matrix *source, Matrix *positions, uint32_t rows) {
    SCOPED_MATRIX *placed = matrix_within(run, source, (Mask){.pattern = positions});
    SCOPED_MATRIX *listed = positions ? matrix_as_compressed(run, placed) : NULL;
    SCOPED_BUFFER *targets = listed ? buffer_create(run, listed->entries, sizeof(int32_t)) : NULL;
    if (!targets) {
        return NULL;
    }
    SCOPED_MATRIX *columns = vector_own_positions(run, listed);
    if (!columns || !gather(run, columns, positions, buffer_data(targets), NULL)) {
        return NULL;
    }
    SCOPED_MATRIX *by_source = entry_to_each_row(run, listed, targets, rows);
    return matrix_transpose(run, by_source);
}

static bool build_diagonal(Run *run, Matrix *vector, const void *unused, Derived *derived) {
    (void)unused;
    SCOPED_MATRIX *listed = matrix_as_compressed(run, vector);
    Buffer *places = listed ? listed->components[COMPONENT_INDICES] : NULL;
    SCOPED_MATRIX *rows = listed ? entry_to_each_row(run, listed, places, vector->cols) : NULL;
    Relabel to_places = {vector->cols, vector->cols, .row_map = places};
    derived->matrix = vector->entries == vector->cols ? matrix_retain(rows)
                                                      : matrix_relabel(run, rows, &to_places);
    if (derived->matrix) {
        derived->matrix->symmetric = true;
    }
    return derived->matrix != NULL;
}

Matrix *vector_as_diagonal(Run *run, Matrix *vector) {
    DerivedKey key = {.name = "diagonal"};
    return vector ? derive_structure(run, vector, key, build_diagonal, NULL) : NULL;
}
