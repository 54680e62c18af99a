/* The results of the products, as far as they are known before they run. */
#include "engine/linear/positions.h"
#include "engine/linear/record.h"

static Foresight foresee_matrix_product(const LinearJob *job) {
    Extent a = operand_extent(&job->a, 0);
    Extent b = operand_extent(&job->b, 0);
    bool is_dense = format_is_dense(a.format) || format_is_dense(b.format);
    double in_row = job->keep.count > 0 ? fmin((double)job->keep.count, b.cols) : b.cols;
    double entries = fmin(even_products(a, b), a.rows * in_row);
    if (job->mask.kind != OPERAND_NONE && !job->mask.complement) {
        entries = fmin(entries, operand_extent(&job->mask, 0).entries);
        is_dense = false;
    }
    return (Foresight){
        .kind = RESULT_MATRIX,
        .extent = {is_dense ? FORMAT_FULL : FORMAT_SPARSE, a.rows, b.cols, entries},
        .row_ids = product_row_ids(job),
        .col_ids = operand_col_ids(&job->b),
    };
}

Foresight foresee_product(const void *parameters) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    bool gives_ids = typing.gives_ids;
    ValueType type = typing_value_type(&typing);
    if (job->reduce == REDUCE_SCALAR) {
        return (Foresight){.kind = RESULT_SCALAR,
                           .type = gives_ids ? (ValueType){.type = TYPE_INT64} : type};
    }
    bool is_matrix = job->operation == &OP_MXM && job->reduce == REDUCE_NONE;
    Foresight product =
        is_matrix ? foresee_matrix_product(job) : foresee_vector(product_row_ids(job), type.type);
    product.type = type;
    product.labels = product_labels(job, &typing);
    return foresee_into(job, product);
}

Type linear_written_type(const void *parameters, const Operand *operand) {
    const LinearJob *job = parameters;
    if (operand != &job->a && operand != &job->b) {
        return TYPE_AUTO;
    }
    Typing typing;
    checked_job_typing(job, &typing);
    return typing.written[operand == &job->b];
}
