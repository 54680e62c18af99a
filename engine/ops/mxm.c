/* C = A B: preparing the operands for the form that the product takes. */
#include <inttypes.h>

#include "engine/ops/operands.h"

/* Each row of A draws on some rows of B. Combines their lengths with the monoid, and adds that up
 * over A's rows. */
static bool sum_drawn_rows(Run *run, Matrix *a, Matrix *b, Monoid monoid, uint64_t *total) {
    SpmvOptions options = {.semiring = semiring_of(monoid, MULTIPLY_SECOND), .type = TYPE_INT64};
    run->plan_depth++; /* Its kernels are no part of the product. */
    SCOPED_MATRIX *lengths = matrix_row_lengths(run, b);
    SCOPED_MATRIX *by_row = matrix_spmv(run, a, lengths, &options);
    Scalar sum = scalar_int64(0);
    bool summed = matrix_reduce(run, by_row, MONOID_PLUS, &sum);
    run->plan_depth--;
    *total = (uint64_t)sum.as.int64;
    return summed;
}

static bool build_product_count(Run *run, Matrix *a, const void *b, Derived *derived) {
    return sum_drawn_rows(run, a, (Matrix *)b, MONOID_PLUS, &derived->numbers[0]);
}

/* Cached, unless B is a temporary matrix, whose serial would never be asked for again. */
static bool count_products(Run *run, Matrix *a, Matrix *b, bool transpose_b, double *count) {
    SCOPED_MATRIX *left = matrix_pattern(run, a);
    SCOPED_MATRIX *right = matrix_as_operand(run, b, false, transpose_b);
    if (!left || !right) {
        return false;
    }
    if (right->format != FORMAT_SPARSE) { /* Its rows may be too many to give each a length. */
        *count = (double)left->entries * (double)right->entries;
        return true;
    }
    Derived once = {0};
    const Derived *counted = &once;
    if (right->shared) {
        DerivedKey key = {"product_count", {right->serial}};
        counted = derive(run, left, key, build_product_count, right);
    } else if (!build_product_count(run, left, right, &once)) {
        return false;
    }
    *count = counted ? (double)counted->numbers[0] : 0;
    return counted != NULL;
}

/* Each row of A*B is at least as long as the longest row of B that it draws on. That is enough to
 * refuse at once most products that could never fit. */
static bool check_result_may_fit(Run *run, const Product *product) {
    uint64_t room = run->device->budget / sizeof(uint32_t);
    bool has_plain_mask = product->mask && !product->complement;
    if (product->reduce != REDUCE_NONE || product->keep.count > 0 || has_plain_mask ||
        product->b->format != FORMAT_SPARSE ||
        (uint64_t)product->a->rows * product->b->cols <= room ||
        (double)product->a->stored_rows * (double)product->b->entries <= (double)room) {
        return true;
    }
    double products = 0;
    if (!count_products(run, product->a, product->b, false, &products)) {
        return false;
    }
    if (products <= (double)room) {
        return true;
    }
    uint64_t longest = 0;
    if (!sum_drawn_rows(run, product->a, product->b, MONOID_MAX, &longest)) {
        return false;
    }
    uint64_t masked = product->mask ? product->mask->entries : 0;
    uint64_t at_least = max_u64(longest, masked) - masked;
    return at_least <= room ||
           fail(run_oversized_error(run), STATUS_NO_MEMORY,
                "the product has at least %" PRIu64 " entries, which need %" PRIu64
                " bytes where the budget is %" PRIu64
                "; give it a `mask`, `reduce` or `keep_per_row`",
                at_least, at_least * sizeof(uint32_t), run->device->budget);
}

/* What a kernel gave, in the shape that `reduce` asks for. Its sums are by stored row of `rows`. */
static Matrix *finish_sums(Run *run, const Product *product, Matrix *given, const Matrix *rows) {
    if (product->reduce == REDUCE_SCALAR) {
        return matrix_sum_to_matrix(run, given, product->signature.semiring);
    }
    return product->reduce == REDUCE_ROWS ? columns_by_row_number(run, given, rows)
                                          : matrix_retain(given);
}

static Matrix *multiply_by_rows(Run *run, Product product) {
    SCOPED_MATRIX *a = matrix_as_compressed(run, product.a);
    SCOPED_MATRIX *b = matrix_as_compressed(run, product.b);
    product.a = a;
    product.b = b;
    if (!a || !b || !check_result_may_fit(run, &product)) {
        return NULL;
    }
    bool is_partial = false;
    product.is_partial = &is_partial;
    SCOPED_MATRIX *sums = registry_mxm(run, KERNEL_MXM_ROWS, &product);
    return is_partial && product.reduce == REDUCE_ROWS
               ? matrix_sum_rows(run, sums, product.signature.semiring)
               : finish_sums(run, &product, sums, a);
}

/* Bitmap operands that lack nothing become full, which has the faster kernel. */
static Matrix *full_if_whole(Run *run, Matrix *matrix) {
    return format_is_dense(matrix->format) ? matrix_as_dense(run, matrix) : matrix_retain(matrix);
}

static Matrix *multiply_by_dots(Run *run, Product product, const MxmOptions *options) {
    SCOPED_MATRIX *mask = matrix_as_compressed(run, product.mask);
    SCOPED_MATRIX *a = full_if_whole(run, product.a);
    SCOPED_MATRIX *b = full_if_whole(run, product.b);
    if (!mask || !a || !b) {
        return NULL;
    }
    product.mask = mask;
    product.a = a;
    product.b = b;
    product.keep = (KeepPerRow){0};
    bool is_sddmm = a->format == FORMAT_FULL && b->format == FORMAT_FULL;
    if (product.reduce != REDUCE_NONE && !is_sddmm &&
        signature_sums_atomically(product.signature)) {
        SCOPED_MATRIX *sums = registry_mxm(run, KERNEL_MXM_DOT, &product);
        return finish_sums(run, &product, sums, mask);
    }
    /* The path with no atomics: keep the entries, and then add them in order. */
    product.reduce = REDUCE_NONE;
    SCOPED_MATRIX *kept = registry_mxm(run, KERNEL_MXM_DOT, &product);
    return matrix_cut_down(run, kept, options);
}

/* The whole product of any A and a dense B. */
static Matrix *multiply_by_dense(Run *run, Matrix *a, Matrix *b, Signature signature) {
    if (!a || !b) {
        return NULL;
    }
    bool is_listed = a->format == FORMAT_HYPERSPARSE;
    SCOPED_MATRIX *rows = is_listed ? stored_rows_of(run, a) : matrix_as_sparse(run, a);
    SCOPED_MATRIX *dense = matrix_as_dense(run, b);
    Product product = {.a = rows, .b = dense, .signature = signature, .deterministic = true};
    SCOPED_MATRIX *by_position = rows && dense ? registry_mxm(run, KERNEL_SPMM, &product) : NULL;
    return rows_by_row_number(run, by_position, a);
}

/* A B is (B' A')' with the multiply flipped. `product` has B' already. */
static Matrix *multiply_dense_by(Run *run, Product product) {
    Signature flipped = signature_flip(product.signature);
    SCOPED_MATRIX *dense = matrix_transpose(run, product.a);
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, product.b);
    SCOPED_MATRIX *transposed = multiply_by_dense(run, sparse, dense, flipped);
    return matrix_transpose(run, transposed);
}

Matrix *local_spmm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    Signature signature = signature_for(options->semiring, options->type, options->estimate);
    SCOPED_MATRIX *left =
        typed_operand(run, a, semiring_reads_first(options->semiring), false, signature.first);
    SCOPED_MATRIX *right = typed_operand(run, b, semiring_reads_second(options->semiring),
                                         options->transpose_b, signature.second);
    return multiply_by_dense(run, left, right, signature);
}

/* In the product's own type, where a logical monoid alone would give bool. */
static Matrix *sum_rows(Run *run, Matrix *product, Semiring semiring) {
    SCOPED_MATRIX *sums = matrix_sum_rows(run, product, semiring);
    return sums ? matrix_cast(run, sums, product->type) : NULL;
}

Matrix *matrix_cut_down(Run *run, Matrix *product, const MxmOptions *options) {
    switch (options->reduce) {
    case REDUCE_ROWS:
        return sum_rows(run, product, options->semiring);
    case REDUCE_SCALAR:
        return matrix_sum_to_matrix(run, product, options->semiring);
    case REDUCE_NONE:
        break;
    }
    return matrix_keep_per_row(run, product, options->keep);
}

static bool choose_form(Run *run, Matrix *a, Matrix *b, const MxmOptions *options,
                        ProductForm *form) {
    const Matrix *mask = options->mask.pattern;
    ProductShape shape = {
        .a = matrix_extent(a, false),
        .b = matrix_extent(b, options->transpose_b),
        .reads = semiring_reads(options->semiring),
        .method = options->method,
        .has_plain_mask = mask && !options->mask.complement,
        .mask_entries = mask ? (double)mask->entries : 0,
        .is_cut_down = mask || options->reduce != REDUCE_NONE || options->keep.count > 0,
    };
    shape.products = even_products(shape.a, shape.b);
    *form = product_form(&shape);
    /* Hubs make more products than the mean suggests, so count them before giving up dots. */
    if (*form == FORM_ROWS && shape.has_plain_mask && shape.method == METHOD_AUTO) {
        if (!count_products(run, a, b, options->transpose_b, &shape.products)) {
            return false;
        }
        *form = product_form(&shape);
    }
    return true;
}

Matrix *local_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    ProductForm form = FORM_ROWS;
    if (!choose_form(run, a, b, options, &form)) {
        return NULL;
    }
    Signature signature = signature_for(options->semiring, options->type, options->estimate);
    bool by_columns_of_b = form == FORM_DOTS || form == FORM_SPMM_TRANSPOSED;
    SCOPED_MATRIX *left =
        typed_operand(run, a, semiring_reads_first(options->semiring), false, signature.first);
    SCOPED_MATRIX *right = typed_operand(run, b, semiring_reads_second(options->semiring),
                                         options->transpose_b != by_columns_of_b, signature.second);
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
        .deterministic = options->deterministic,
        .complement = options->mask.complement,
        .accumulator = method_accumulator(options->method),
        .keep = options->keep,
    };
    if (form == FORM_ROWS) {
        return multiply_by_rows(run, product);
    }
    if (form == FORM_DOTS) {
        return multiply_by_dots(run, product, options);
    }
    SCOPED_MATRIX *whole = form == FORM_SPMM ? multiply_by_dense(run, left, right, signature)
                                             : multiply_dense_by(run, product);
    SCOPED_MATRIX *masked = matrix_mask(run, whole, options->mask);
    return matrix_cut_down(run, masked, options);
}
