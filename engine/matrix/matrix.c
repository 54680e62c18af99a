#include "engine/matrix/matrix.h"

#include "engine/device/memory.h"
#include "engine/matrix/derived.h"
#include "engine/matrix/distribution.h"

#define NAME_OF(constant, name) name,
const char *const FORMAT_NAMES[FORMAT_COUNT] = {FORMAT_LIST(NAME_OF)};
const char *const COMPONENT_NAMES[COMPONENT_COUNT] = {COMPONENT_LIST(NAME_OF)};

Matrix *matrix_create(Run *run, Format format, Type type, uint32_t rows, uint32_t cols) {
    Matrix *matrix = memory_allocate(run, 1, sizeof *matrix);
    if (matrix) {
        *matrix = (Matrix){
            .rows = rows,
            .cols = cols,
            .format = format,
            .type = type,
            .stored_rows = format == FORMAT_HYPERSPARSE ? 0 : rows,
            .iso_value = scalar_cast(scalar_bool(true), type),
            .engine = run->engine,
            .references = 1,
            .serial = __atomic_add_fetch(&run->engine->serials, 1, __ATOMIC_RELAXED),
        };
        matrix->origin = matrix->serial;
    }
    return matrix;
}

void *matrix_allocate(Run *run, Matrix *matrix, Component component, uint64_t count, size_t size) {
    buffer_release(matrix->components[component]);
    matrix->components[component] = buffer_create(run, count, size);
    return matrix->components[component] ? buffer_data(matrix->components[component]) : NULL;
}

void matrix_set_component(Matrix *matrix, Component component, Buffer *buffer) {
    Buffer *before = matrix->components[component];
    matrix->components[component] = buffer_retain(buffer);
    buffer_release(before);
}

void matrix_take_rows(Matrix *matrix, const Matrix *source) {
    if (source->format == FORMAT_HYPERSPARSE) {
        matrix->format = FORMAT_HYPERSPARSE;
        matrix->rows = source->rows;
        matrix->stored_rows = source->stored_rows;
        matrix_set_component(matrix, COMPONENT_ROW_LIST, source->components[COMPONENT_ROW_LIST]);
        matrix_set_component(matrix, COMPONENT_ROW_HASH, source->components[COMPONENT_ROW_HASH]);
    }
}

Matrix *matrix_alias(Run *run, const Matrix *source) {
    if (!matrix_require_whole(run, source)) {
        return NULL;
    }
    Matrix *alias = matrix_create(run, source->format, source->type, source->rows, source->cols);
    if (!alias) {
        return NULL;
    }
    alias->entries = source->entries;
    alias->stored_rows = source->stored_rows;
    alias->wide_offsets = source->wide_offsets;
    alias->symmetric = source->symmetric;
    alias->loop_free = source->loop_free;
    alias->iso_value = source->iso_value;
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        alias->components[i] = buffer_retain(source->components[i]);
    }
    return alias;
}

Matrix *matrix_empty(Run *run, Type type, uint32_t rows, uint32_t cols) {
    const uint32_t zero = 0;
    const uint32_t vacant[] = {NO_INDEX, NO_INDEX};
    SCOPED_MATRIX *empty = matrix_create(run, FORMAT_HYPERSPARSE, type, rows, cols);
    if (!empty) {
        return NULL;
    }
    Buffer **components = empty->components;
    components[COMPONENT_OFFSETS] = buffer_from_host(run, &zero, 1, sizeof zero);
    components[COMPONENT_ROW_HASH] = buffer_from_host(run, vacant, 1, sizeof vacant);
    components[COMPONENT_ROW_LIST] = buffer_create(run, 0, sizeof(uint32_t));
    components[COMPONENT_INDICES] = buffer_create(run, 0, sizeof(uint32_t));
    return failed(&run->error) ? NULL : matrix_retain(empty);
}

/* Each process does the same to its part, so they need not meet. */
static Matrix *distributed_with_iso(Run *run, const Matrix *source, Scalar value) {
    Distribution distribution = *source->distribution;
    SCOPED_MATRIX *part = value.type == TYPE_BOOL && value.as.boolean
                              ? matrix_pattern(run, distribution.part)
                              : matrix_with_iso(run, distribution.part, value);
    distribution.part = part;
    Matrix *mark = part ? matrix_mark(run, &distribution) : NULL;
    if (mark) {
        mark->stored_rows = source->stored_rows;
        mark->wide_offsets = source->wide_offsets;
        mark->symmetric = source->symmetric;
        mark->loop_free = source->loop_free;
    }
    return mark;
}

static Matrix *alias_with_values(Run *run, const Matrix *source, Scalar iso_value, Buffer *values) {
    if (source->distribution && !values) {
        return distributed_with_iso(run, source, iso_value);
    }
    Matrix *alias = matrix_alias(run, source);
    if (alias) {
        matrix_set_component(alias, COMPONENT_VALUES, values);
        alias->origin = source->origin;
        alias->type = iso_value.type;
        alias->iso_value = iso_value;
        alias->symmetric = source->symmetric && !values;
    }
    return alias;
}

static Matrix *over_pattern(Run *run, Matrix *source, Scalar iso_value, Buffer *values) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, source);
    Matrix *matrix = pattern ? alias_with_values(run, pattern, iso_value, values) : NULL;
    if (matrix) {
        matrix->pattern = matrix_retain(pattern);
    }
    return matrix;
}

Matrix *matrix_with_values(Run *run, Matrix *source, Type type, Buffer *values) {
    return values ? over_pattern(run, source, scalar_cast(scalar_bool(true), type), values) : NULL;
}

Matrix *matrix_with_iso(Run *run, Matrix *source, Scalar value) {
    return over_pattern(run, source, value, NULL);
}

Matrix *matrix_constant(Run *run, uint32_t rows, uint32_t cols, Scalar value) {
    Matrix *matrix = matrix_create(run, FORMAT_FULL, value.type, rows, cols);
    if (matrix) {
        matrix->entries = (uint64_t)rows * cols;
        matrix->iso_value = value;
    }
    return matrix;
}

Matrix *vector_create(Run *run, Type type, uint32_t length) {
    SCOPED_MATRIX *vector = matrix_create(run, FORMAT_FULL, type, 1, length);
    if (!vector || !matrix_allocate(run, vector, COMPONENT_VALUES, length, type_size(type))) {
        return NULL;
    }
    vector->entries = length;
    return matrix_retain(vector);
}

Matrix *matrix_pattern(Run *run, Matrix *matrix) {
    if (!matrix) {
        return NULL;
    }
    Matrix *known = __atomic_load_n(&matrix->pattern, __ATOMIC_ACQUIRE);
    if (known) {
        return matrix_retain(known);
    }
    if (matrix_is_iso(matrix) && matrix->type == TYPE_BOOL && matrix->iso_value.as.boolean) {
        return matrix_retain(matrix);
    }
    Matrix *pattern = alias_with_values(run, matrix, scalar_bool(true), NULL);
    if (!pattern) {
        return NULL;
    }
    pattern->shared = matrix->shared;
    if (!__atomic_compare_exchange_n(&matrix->pattern, &known, pattern, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        matrix_replace(&pattern, known); /* Another run was first. */
    }
    return matrix_retain(pattern);
}

bool matrix_share(Run *run, Matrix *matrix) {
    for (; matrix && !matrix->shared; matrix = matrix->pattern) {
        derived_drop_all(matrix); /* Those of a private matrix are private too. */
        if (!run_wait(run) || (matrix->distribution && !matrix_share(run, matrix_part(matrix)))) {
            return false;
        }
        for (int i = 0; i < COMPONENT_COUNT; i++) {
            if (!buffer_share(run, matrix->components[i])) {
                return false;
            }
        }
        matrix->shared = true;
    }
    return true;
}

Matrix *matrix_retain(Matrix *matrix) {
    if (matrix) {
        __atomic_add_fetch(&matrix->references, 1, __ATOMIC_RELAXED);
    }
    return matrix;
}

void matrix_release(Matrix *matrix) {
    while (matrix && __atomic_sub_fetch(&matrix->references, 1, __ATOMIC_ACQ_REL) == 0) {
        Matrix *pattern = matrix->pattern;
        derived_drop_all(matrix);
        for (int i = 0; i < COMPONENT_COUNT; i++) {
            buffer_release(matrix->components[i]);
        }
        if (matrix->distribution) {
            matrix_release(matrix->distribution->part);
            memory_free(matrix->distribution);
        }
        memory_free(matrix);
        matrix = pattern;
    }
}

uint64_t matrix_bytes(const Matrix *matrix) {
    uint64_t bytes = 0;
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        bytes += matrix->components[i] ? buffer_bytes(matrix->components[i]) : 0;
    }
    return bytes;
}
