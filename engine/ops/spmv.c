/* y = A x: pushing a sparse x, and pulling a dense one. */
#include "engine/device/memory.h"
#include "engine/matrix/distribution.h"
#include "engine/ops/operands.h"

/* A x is x' A' with the multiply flipped, which reads only the rows of A' that x names. */
static Matrix *push(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    MxmOptions flipped = {
        .semiring = semiring_flip(options->semiring),
        .type = options->type,
        .transpose_b = !options->transpose_a,
        .estimate = options->estimate,
        .mask = options->mask,
        .method = METHOD_SAXPY,
        .deterministic = options->deterministic,
    };
    return matrix_mxm(run, x, a, &flipped);
}

/* A pattern with one entry for each stored row: in that row's number as a column. */
static bool build_row_picker(Run *run, Matrix *source, const void *unused, Derived *derived) {
    (void)unused;
    uint32_t rows = source->stored_rows;
    SCOPED_MEMORY uint32_t *offsets = memory_allocate(run, (uint64_t)rows + 1, sizeof *offsets);
    Matrix *picker = derived->matrix =
        offsets ? matrix_create(run, FORMAT_SPARSE, TYPE_BOOL, rows, source->rows) : NULL;
    if (!picker) {
        return false;
    }
    for (uint32_t row = 0; row <= rows; row++) {
        offsets[row] = row;
    }
    picker->entries = rows;
    picker->components[COMPONENT_INDICES] = buffer_retain(source->components[COMPONENT_ROW_LIST]);
    picker->components[COMPONENT_OFFSETS] =
        buffer_from_host(run, offsets, (uint64_t)rows + 1, sizeof *offsets);
    return picker->components[COMPONENT_OFFSETS] != NULL;
}

Matrix *mask_by_stored_row(Run *run, Matrix *matrix, Matrix *mask) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, matrix);
    SCOPED_MATRIX *picker =
        derive_matrix(run, pattern, (DerivedKey){.name = "row_picker"}, build_row_picker, NULL);
    SpmvOptions options = {.semiring = semiring_of(MONOID_ANY, MULTIPLY_PAIR), .type = TYPE_BOOL};
    run->plan_depth++; /* Its kernels are no part of the product. */
    SCOPED_MATRIX *picked = matrix_spmv(run, picker, mask, &options);
    run->plan_depth--;
    SCOPED_MATRIX *positions = matrix_pattern(run, picked);
    return matrix_as_dense(run, positions);
}

static Matrix *pull_hypersparse(Run *run, Spmv spmv, Mask mask) {
    const Matrix *listed = spmv.a;
    SCOPED_MATRIX *rows = stored_rows_of(run, spmv.a);
    SCOPED_MATRIX *positions = mask.pattern ? mask_by_stored_row(run, spmv.a, mask.pattern) : NULL;
    if (!rows || (mask.pattern && !positions)) {
        return NULL;
    }
    spmv.a = rows;
    spmv.mask = positions;
    spmv.complement = mask.complement;
    SCOPED_MATRIX *by_position = registry_spmv(run, &spmv);
    return columns_by_row_number(run, by_position, listed);
}

static Matrix *pull(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    Signature signature = signature_for(options->semiring, options->type, options->estimate);
    SCOPED_MATRIX *matrix = typed_operand(run, a, semiring_reads_first(options->semiring),
                                          options->transpose_a, signature.first);
    /* A hypersparse matrix is pulled by its stored rows, whose numbers are not the rows' own. */
    if (matrix && matrix->format == FORMAT_HYPERSPARSE &&
        (semiring_reads(options->semiring) & READS_I)) {
        return push(run, a, x, options);
    }
    SCOPED_MATRIX *typed =
        typed_operand(run, x, semiring_reads_second(options->semiring), false, signature.second);
    SCOPED_MATRIX *vector = matrix_as_dense(run, typed);
    if (!matrix || !vector) {
        return NULL;
    }
    Spmv spmv = {
        .a = matrix,
        .x = vector,
        .signature = signature,
        .deterministic = options->deterministic,
        .reused = options->reused,
    };
    if (matrix->format == FORMAT_HYPERSPARSE) {
        return pull_hypersparse(run, spmv, options->mask);
    }
    SCOPED_MATRIX *pattern = matrix_pattern(run, options->mask.pattern);
    SCOPED_MATRIX *mask = matrix_as_dense(run, pattern);
    if (options->mask.pattern && !mask) {
        return NULL;
    }
    spmv.mask = mask;
    spmv.complement = options->mask.complement;
    /* A program's next step reads the count before anything has waited. */
    spmv.count_later = options->count_later && !run->keeps_private;
    return registry_spmv(run, &spmv);
}

Matrix *local_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    bool is_sparse = spmv_pushes(x->entries, x->cols) && !format_is_dense(a->format);
    return is_sparse && !options->always_pull ? push(run, a, x, options) : pull(run, a, x, options);
}

bool matrix_plan_spmv(Run *run, Matrix *matrix) {
    const Backend *backend = run->device->backend;
    matrix = matrix_part(matrix);
    if (!backend->plan_spmv || format_is_dense(matrix->format)) {
        return true;
    }
    SCOPED_MATRIX *rows =
        matrix->format == FORMAT_HYPERSPARSE ? stored_rows_of(run, matrix) : matrix_retain(matrix);
    return rows && backend->plan_spmv(run, rows);
}
