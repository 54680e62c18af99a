/* Operations that rearrange, drop or convert a matrix's entries. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/ops/convert.h"
#include "engine/ops/convert_steps.h"
#include "engine/ops/distributed_ops.h"
#include "engine/ops/ops.h"

Matrix *derive_structure(Run *run, Matrix *matrix, DerivedKey key, DerivedBuilder *build,
                         const void *argument) {
    if (!matrix_is_iso(matrix)) {
        return derive_matrix(run, matrix, key, build, argument);
    }
    SCOPED_MATRIX *pattern = matrix_pattern(run, matrix);
    SCOPED_MATRIX *derived = derive_matrix(run, pattern, key, build, argument);
    if (!derived || pattern == matrix) {
        return matrix_retain(derived);
    }
    return matrix_with_iso(run, derived, matrix->iso_value);
}

static bool build_converted(Run *run, Matrix *source, const void *format, Derived *derived) {
    derived->matrix = convert_format(run, source, *(const Format *)format);
    return derived->matrix != NULL;
}

static Matrix *convert(Run *run, Matrix *matrix, Format format) {
    DerivedKey key = {.name = format == FORMAT_SPARSE ? "as_sparse" : "as_bitmap"};
    return derive_structure(run, matrix, key, build_converted, &format);
}

Matrix *matrix_as_sparse(Run *run, Matrix *matrix) {
    if (!matrix || matrix->format == FORMAT_SPARSE) {
        return matrix_retain(matrix);
    }
    return convert(run, matrix, FORMAT_SPARSE);
}

Matrix *matrix_as_compressed(Run *run, Matrix *matrix) {
    if (!matrix || !format_is_dense(matrix->format)) {
        return matrix_retain(matrix);
    }
    return convert(run, matrix, FORMAT_SPARSE);
}

Matrix *matrix_as_dense(Run *run, Matrix *matrix) {
    if (!matrix) {
        return NULL;
    }
    SCOPED_MATRIX *dense = format_is_dense(matrix->format) ? matrix_retain(matrix)
                                                           : convert(run, matrix, FORMAT_BITMAP);
    if (!dense || dense->format == FORMAT_FULL || dense->entries < matrix_slots(dense)) {
        return matrix_retain(dense);
    }
    Matrix *full = matrix_alias(run, dense);
    if (full) {
        full->format = FORMAT_FULL;
        matrix_set_component(full, COMPONENT_BITMAP, NULL);
    }
    return full;
}

static bool build_transpose(Run *run, Matrix *source, const void *unused, Derived *derived) {
    (void)unused;
    SCOPED_PINS(run); /* A job that iterates over the transpose may never read the source again. */
    derived->matrix = source->distribution ? distributed_transpose(run, source)
                      : format_is_dense(source->format)
                          ? transpose_dense(run, source)
                          : run->device->backend->transpose(run, source);
    if (derived->matrix) {
        derived->matrix->loop_free = source->loop_free;
    }
    return derived->matrix != NULL;
}

Matrix *matrix_transpose(Run *run, Matrix *matrix) {
    if (!matrix || matrix->symmetric) {
        return matrix_retain(matrix);
    }
    return derive_structure(run, matrix, (DerivedKey){.name = "transpose"}, build_transpose, NULL);
}

Matrix *matrix_filter(Run *run, Matrix *matrix, const Filter *filter) {
    Matrix *kept = !matrix                ? NULL
                   : matrix->distribution ? distributed_filter(run, matrix, filter)
                                          : run->device->backend->filter(run, matrix, filter);
    if (!kept || kept == matrix) {
        return kept;
    }
    SelectKind kind = filter->select.kind;
    bool one_sided = kind == SELECT_LOWER || kind == SELECT_UPPER;
    bool even_pattern =
        !filter->pattern || (filter->pattern->symmetric && !filter->by_row && !filter->by_col);
    kept->symmetric = matrix->symmetric && !one_sided && even_pattern;
    kept->loop_free = matrix->loop_free || one_sided || kind == SELECT_OFFDIAG;
    return kept;
}

static bool build_selected(Run *run, Matrix *source, const void *select, Derived *derived) {
    derived->matrix = matrix_filter(run, source, &(Filter){.select = *(const Select *)select});
    return derived->matrix != NULL;
}

/* An fp32 0.1 is written, and shown, as 0.1, so that bound means it. A bound that fp32 would round
 * to some other number, as it does 1e-50 and 16777217, is compared as it is. */
static Scalar bound_as_stored(Scalar bound, Type type) {
    if (type != TYPE_FP32 || type_is_complex(bound.type)) {
        return bound;
    }
    Scalar rounded = scalar_cast(bound, TYPE_FP32);
    for (int digits = 1; digits <= FLT_DECIMAL_DIG; digits++) {
        char text[32];
        (void)snprintf(text, sizeof text, "%.*g", digits, (double)rounded.as.fp32);
        if (strtod(text, NULL) == scalar_to_double(bound)) {
            return rounded;
        }
    }
    return bound;
}

static Matrix *select_by_value(Run *run, Matrix *matrix, Select select) {
    select.bound = bound_as_stored(select.bound, matrix->type);
    if (matrix_is_iso(matrix)) {
        return scalar_compare(matrix->iso_value, select.comparison, select.bound)
                   ? matrix_retain(matrix)
                   : matrix_empty(run, matrix->type, matrix->rows, matrix->cols);
    }
    const uint64_t *bound = select.bound.as.words;
    DerivedKey key = {"select",
                      {select.comparison * TYPE_COUNT + select.bound.type, bound[0], bound[1]}};
    return derive_matrix(run, matrix, key, build_selected, &select);
}

Matrix *matrix_select(Run *run, Matrix *matrix, Select select) {
    static const char *const names[] = {[SELECT_LOWER] = "lower",
                                        [SELECT_UPPER] = "upper",
                                        [SELECT_OFFDIAG] = "offdiag",
                                        [SELECT_DIAG] = "diag"};
    if (!matrix || select.kind == SELECT_ALL ||
        (select.kind == SELECT_OFFDIAG && matrix->loop_free)) {
        return matrix_retain(matrix);
    }
    if (select.kind == SELECT_VALUE) {
        return select_by_value(run, matrix, select);
    }
    DerivedKey key = {.name = names[select.kind]};
    return derive_structure(run, matrix, key, build_selected, &select);
}

Matrix *matrix_mask(Run *run, Matrix *matrix, Mask mask) {
    if (!mask.pattern) {
        return matrix_retain(matrix);
    }
    return matrix_filter(run, matrix,
                         &(Filter){.pattern = mask.pattern, .complement = mask.complement});
}

static bool build_cast(Run *run, Matrix *source, const void *type, Derived *derived) {
    derived->matrix = convert_type(run, source, *(const Type *)type);
    if (derived->matrix) {
        derived->matrix->symmetric = source->symmetric;
    }
    return derived->matrix != NULL;
}

Matrix *matrix_cast(Run *run, Matrix *matrix, Type type) {
    if (!matrix || matrix->type == type) {
        return matrix_retain(matrix);
    }
    if (matrix_is_iso(matrix)) {
        return matrix_with_iso(run, matrix, scalar_cast(matrix->iso_value, type));
    }
    return derive_matrix(run, matrix, (DerivedKey){"cast", {type}}, build_cast, &type);
}

static bool build_row_lengths(Run *run, Matrix *source, const void *unused, Derived *derived) {
    (void)unused;
    if (source->distribution) {
        derived->matrix = distributed_row_lengths(run, source);
        return derived->matrix != NULL;
    }
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, source);
    derived->matrix = sparse ? vector_create(run, TYPE_INT64, sparse->rows) : NULL;
    return derived->matrix && RUN_STEP(measure_rows, run, sparse, values_of(derived->matrix));
}

Matrix *matrix_row_lengths(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, matrix);
    return derive_matrix(run, pattern, (DerivedKey){.name = "degrees"}, build_row_lengths, NULL);
}

/* A matrix of features stays fit for the dense kernels, unless most of its new rows lack one. */
static bool stays_dense(const Matrix *matrix, const Relabel *relabel) {
    return matrix && matrix->rows > 1 &&
           extent_is_crowded(
               (Extent){matrix->format, relabel->rows, relabel->cols, (double)matrix->entries});
}

Matrix *matrix_relabel(Run *run, Matrix *matrix, const Relabel *relabel) {
    Matrix *result = NULL;
    if (matrix_is_distributed(matrix)) {
        result = distributed_relabel(run, matrix, relabel);
    } else if (stays_dense(matrix, relabel)) {
        result = relabel_dense(run, matrix, relabel);
    } else {
        SCOPED_MATRIX *compressed = matrix_as_compressed(run, matrix);
        result = compressed ? run->device->backend->relabel(run, compressed, relabel) : NULL;
    }
    if (result && relabel->row_map == relabel->col_map && relabel->rows == relabel->cols) {
        result->symmetric = matrix->symmetric;
        result->loop_free = matrix->loop_free;
    }
    return result;
}

Matrix *matrix_top_per_row(Run *run, Matrix *matrix, uint64_t count, bool ascending) {
    if (matrix && count == 0) {
        return matrix_empty(run, matrix->type, matrix->rows, matrix->cols);
    }
    SCOPED_MATRIX *compressed = matrix_as_compressed(run, matrix);
    return compressed ? run->device->backend->top_per_row(run, compressed, count, ascending) : NULL;
}

Matrix *matrix_keep_per_row(Run *run, Matrix *matrix, KeepPerRow keep) {
    if (!matrix || keep.count == 0 || keep.count >= matrix->cols) {
        return matrix_retain(matrix);
    }
    return matrix_top_per_row(run, matrix, keep.count, keep.ascending);
}
