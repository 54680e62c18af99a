/* The results of the products, ewise and copy, as far as they are known before they run. */
#include "engine/linear/positions.h"
#include "engine/linear/record.h"

static ValueType output_of(const LinearJob *job) {
    Typing typing;
    checked_job_typing(job, &typing);
    return typing_value_type(&typing);
}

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
    return product;
}

/* The operand whose kind and ids the result takes. */
static const Operand *shaping_operand(const LinearJob *job) {
    bool b_says_more = (operand_is_vector(&job->a) && !operand_is_vector(&job->b)) ||
                       (!job->a.graph && job->b.graph) ||
                       (job->a.kind == OPERAND_NUMBER && job->b.kind == OPERAND_LITERAL);
    return b_says_more ? &job->b : &job->a;
}

Foresight foresee_elementwise(const void *parameters) {
    const LinearJob *job = parameters;
    if (job->operation == &OP_COPY && job->type.type == TYPE_AUTO &&
        job->a.kind == OPERAND_STORED) {
        return foresee_operand(&job->a);
    }
    if (job->reduce == REDUCE_SCALAR) {
        return (Foresight){.kind = RESULT_SCALAR, .type = output_of(job)};
    }
    return foresee_like(shaping_operand(job), output_of(job));
}

Type linear_written_type(const void *parameters, const Operand *operand) {
    const LinearJob *job = parameters;
    if (operand != &job->a && operand != &job->b) {
        return TYPE_AUTO;
    }
    Typing typing;
    checked_job_typing(job, &typing);
    return job->operation == &OP_COPY ? typing.input : typing.written[operand == &job->b];
}
