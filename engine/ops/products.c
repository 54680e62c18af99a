/* mxm and SpMV: preparing the operands, and choosing the form of the product. */
#include <inttypes.h>

#include "engine/matrix/derived.h"
#include "engine/ops/ops.h"

Matrix *matrix_as_operand(Run *run, Matrix *matrix, bool values_are_read, bool transpose) {
    SCOPED_MATRIX *read = values_are_read ? matrix_retain(matrix) : matrix_pattern(run, matrix);
    return transpose ? matrix_transpose(run, read) : matrix_retain(read);
}

/* An operand in the product's type. */
static Matrix *prepare(Run *run, Matrix *matrix, bool values_are_read, bool transpose, Type type) {
    SCOPED_MATRIX *oriented = matrix_as_operand(run, matrix, values_are_read, transpose);
    return matrix_cast(run, oriented, type);
}

static Signature signature_for(Semiring semiring, Type type, bool estimate) {
    return estimate ? (Signature){semiring, TYPE_INT64, TYPE_FP64} : signature_of(semiring, type);
}

/* Each row of A*B is at least as long as the longest row of B that it draws on. That is enough to
 * refuse at once most products that could never fit. */
static bool check_result_may_fit(Run *run, const Product *product) {
    uint64_t room = run->device->budget / sizeof(uint32_t);
    if (product->reduce != REDUCE_NONE || product->b->format != FORMAT_SPARSE ||
        (uint64_t)product->a->rows * product->b->cols <= room ||
        (double)product->a->stored_rows * (double)product->b->entries <= (double)room) {
        return true;
    }
    SpmvOptions options = {.semiring = {MONOID_MAX, MULTIPLY_SECOND}, .type = TYPE_INT64};
    run->plan_depth++; /* Its kernels are no part of the product. */
    SCOPED_MATRIX *lengths = matrix_row_lengths(run, product->b);
    SCOPED_MATRIX *longest = matrix_spmv(run, product->a, lengths, &options);
    Scalar sum;
    bool summed = matrix_reduce(run, longest, MONOID_PLUS, &sum);
    run->plan_depth--;
    if (!summed) {
        return false;
    }
    uint64_t masked = product->mask ? product->mask->entries : 0;
    uint64_t at_least = max_u64((uint64_t)sum.as.int64, masked) - masked;
    return at_least <= room ||
           fail(&run->error, STATUS_NO_MEMORY,
                "the product has at least %" PRIu64 " entries, which need %" PRIu64
                " bytes where the budget is %" PRIu64 "; give it a `mask` or a `reduce`",
                at_least, at_least * sizeof(uint32_t), run->device->budget);
}

static Matrix *multiply_by_rows(Run *run, Product product) {
    SCOPED_MATRIX *a = matrix_as_compressed(run, product.a);
    SCOPED_MATRIX *b = matrix_as_compressed(run, product.b);
    product.a = a;
    product.b = b;
    if (!a || !b || !check_result_may_fit(run, &product)) {
        return NULL;
    }
    return registry_mxm(run, KERNEL_MXM_ROWS, &product);
}

static Matrix *multiply_by_dots(Run *run, Product product) {
    SCOPED_MATRIX *mask = matrix_as_compressed(run, product.mask);
    product.mask = mask;
    if (!mask) {
        return NULL;
    }
    Reduce reduce = product.reduce;
    if (reduce == REDUCE_NONE || signature_sums_atomically(product.signature)) {
        return registry_mxm(run, KERNEL_MXM_DOT, &product);
    }
    /* The path with no atomics: keep the entries, and then add them in order. */
    product.reduce = REDUCE_NONE;
    SCOPED_MATRIX *kept = registry_mxm(run, KERNEL_MXM_DOT, &product);
    Monoid monoid = product.signature.semiring.monoid;
    return reduce == REDUCE_ROWS ? matrix_reduce_rows(run, kept, monoid)
                                 : matrix_reduce_to_matrix(run, kept, monoid);
}

Matrix *matrix_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    Multiply multiply = options->semiring.multiply;
    bool by_dots = options->mask.pattern && !options->mask.complement;
    Signature signature = signature_for(options->semiring, options->type, options->estimate);
    SCOPED_MATRIX *left = prepare(run, a, multiply_reads_first(multiply), false, signature.input);
    SCOPED_MATRIX *right = prepare(run, b, multiply_reads_second(multiply),
                                   options->transpose_b != by_dots, signature.input);
    SCOPED_MATRIX *mask = matrix_pattern(run, options->mask.pattern);
    if (!left || !right || (options->mask.pattern && !mask)) {
        return NULL;
    }
    Product product = {
        .a = left,
        .b = right,
        .mask = mask,
        .signature = signature,
        .reduce = options->reduce,
        .complement = options->mask.complement,
    };
    return by_dots ? multiply_by_dots(run, product) : multiply_by_rows(run, product);
}

/* A x is x' A' with the multiply flipped, which reads only the rows of A' that x names. */
static Matrix *push(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    MxmOptions flipped = {
        .semiring = {options->semiring.monoid, multiply_flip(options->semiring.multiply)},
        .type = options->type,
        .transpose_b = !options->transpose_a,
        .estimate = options->estimate,
    };
    SCOPED_MATRIX *y = matrix_mxm(run, x, a, &flipped);
    return matrix_mask(run, y, options->mask);
}

static bool build_stored_rows(Run *run, Matrix *source, const void *unused, Derived *derived) {
    (void)unused;
    Matrix *rows = matrix_alias(run, source);
    derived->matrix = rows;
    if (!rows) {
        return false;
    }
    rows->format = FORMAT_SPARSE;
    rows->rows = source->stored_rows;
    rows->symmetric = false;
    rows->loop_free = false;
    const Component dropped[] = {COMPONENT_ROW_LIST, COMPONENT_ROW_HASH};
    for (size_t i = 0; i < COUNT_OF(dropped); i++) {
        buffer_release(rows->components[dropped[i]]);
        rows->components[dropped[i]] = NULL;
    }
    return true;
}

/* A hypersparse matrix's stored rows, as a sparse matrix over the same components. */
static Matrix *stored_rows_of(Run *run, Matrix *matrix) {
    DerivedKey key = {.name = "stored_rows"};
    if (!matrix_is_iso(matrix)) {
        return derive_matrix(run, matrix, key, build_stored_rows, NULL);
    }
    SCOPED_MATRIX *pattern = matrix_pattern(run, matrix);
    SCOPED_MATRIX *rows = derive_matrix(run, pattern, key, build_stored_rows, NULL);
    return rows ? matrix_with_iso(run, rows, matrix->iso_value) : NULL;
}

static Matrix *pull_hypersparse(Run *run, Spmv spmv, Mask mask) {
    Relabel to_rows = {
        .rows = 1, .cols = spmv.a->rows, .col_map = spmv.a->components[COMPONENT_ROW_LIST]};
    SCOPED_MATRIX *rows = stored_rows_of(run, spmv.a);
    spmv.a = rows;
    SCOPED_MATRIX *by_position = rows ? registry_spmv(run, &spmv) : NULL;
    SCOPED_MATRIX *y = matrix_relabel(run, by_position, &to_rows);
    return matrix_mask(run, y, mask);
}

static Matrix *pull(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    Multiply multiply = options->semiring.multiply;
    Signature signature = signature_for(options->semiring, options->type, options->estimate);
    Type type = signature.input;
    SCOPED_MATRIX *matrix =
        prepare(run, a, multiply_reads_first(multiply), options->transpose_a, type);
    /* A hypersparse matrix is pulled by its stored rows, whose numbers are not the rows' own. */
    if (matrix && matrix->format == FORMAT_HYPERSPARSE &&
        (multiply_traits(multiply).reads & READS_I)) {
        return push(run, a, x, options);
    }
    SCOPED_MATRIX *typed = prepare(run, x, multiply_reads_second(multiply), false, type);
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
    spmv.count_later = options->count_later;
    return registry_spmv(run, &spmv);
}

Matrix *matrix_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    if (!a || !x) {
        return NULL;
    }
    bool is_sparse = spmv_pushes(x->entries, x->cols) && !format_is_dense(a->format);
    return is_sparse && !options->always_pull ? push(run, a, x, options) : pull(run, a, x, options);
}

bool matrix_plan_spmv(Run *run, Matrix *matrix) {
    const Backend *backend = run->device->backend;
    if (!backend->plan_spmv || format_is_dense(matrix->format)) {
        return true;
    }
    SCOPED_MATRIX *rows =
        matrix->format == FORMAT_HYPERSPARSE ? stored_rows_of(run, matrix) : matrix_retain(matrix);
    return rows && backend->plan_spmv(run, rows);
}

bool matrix_count_triangles(Run *run, Matrix *symmetric, uint64_t *total, Matrix **by_vertex) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, symmetric);
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, pattern);
    return sparse && run->device->backend->count_triangles(run, sparse, NULL, total, by_vertex);
}
