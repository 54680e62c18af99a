#include "engine/job/linear.h"

#include "engine/job/operand.h"
#include "engine/job/triangle_product.h"
#include "engine/job/usage.h"
#include "engine/ranks/sharded.h"

/* The type that numbers written in the request are measured against. */
static Type reference_type(const Job *job) {
    if (job->type != TYPE_AUTO) {
        return job->type;
    }
    const Operand *stored = job->a.kind == OPERAND_STORED ? &job->a : &job->b;
    return stored->kind == OPERAND_STORED ? stored->graph->matrix->type : TYPE_INT64;
}

Type linear_type(const Job *job) {
    bool has_monoid = job->operation == OP_MXM || job->operation == OP_SPMV;
    if (has_monoid && monoid_is_logical(job->semiring.monoid)) {
        return TYPE_BOOL;
    }
    if (job->type != TYPE_AUTO) {
        return job->type;
    }
    Type left = operand_type(&job->a, reference_type(job));
    if (job->operation == OP_COPY) {
        return left;
    }
    return type_promote(left, operand_type(&job->b, reference_type(job)));
}

static bool check_matrix(Run *run, const Operand *operand, const char *field) {
    return !operand_is_vector(operand) ||
           fail(&run->error, STATUS_MISMATCH, "`%s` must be a graph, not a vector", field);
}

static bool give_whole(Run *run, Matrix *matrix, Ids *row_ids, Ids *col_ids, Result *result) {
    result->whole = graph_wrap(run, matrix, row_ids, col_ids);
    return result->whole != NULL;
}

static bool give_sum(Run *run, Matrix *matrix, Monoid monoid, Result *result) {
    result->has_value = true;
    return matrix_reduce(run, matrix, monoid, &result->value);
}

/* B over A's column ids, and still not transposed: a masked product wants it that way. */
static Matrix *right_operand(Run *run, const Job *job) {
    const Operand *b = &job->b;
    Ids *inner = operand_col_ids(&job->a);
    if (!check_joinable(run, inner, operand_row_ids(b), "the columns of `a`", "the rows of `b`")) {
        return NULL;
    }
    SCOPED_LABELLED selected =
        operand_selected(run, b, multiply_reads_second(job->semiring.multiply));
    return match_by_id(run, selected, b->transpose ? selected.row_ids : inner,
                       b->transpose ? inner : selected.col_ids, false, "b");
}

static bool run_mxm(Run *run, const Job *job, Result *result) {
    if (!check_matrix(run, &job->a, "a") || !check_matrix(run, &job->b, "b")) {
        return false;
    }
    Type type = linear_type(job);
    if (is_triangle_product(job, type)) {
        result->has_value = true;
        return triangle_product_sum(run, job, type, &result->value);
    }
    Ids *row_ids = operand_row_ids(&job->a);
    Ids *col_ids = operand_col_ids(&job->b);
    SCOPED_MATRIX *b = right_operand(run, job);
    SCOPED_MATRIX *mask = NULL;
    if (!b || !operand_mask(run, &job->mask, row_ids, col_ids, &mask)) {
        return false;
    }
    SCOPED_LABELLED a =
        operand_oriented(run, &job->a, multiply_reads_first(job->semiring.multiply));
    MxmOptions options = {
        .semiring = job->semiring,
        .type = type,
        .mask = {mask, job->mask.complement},
        .reduce = job->reduce,
        .transpose_b = job->b.transpose,
    };
    SCOPED_MATRIX *product = sharded_mxm(run, a.matrix, b, &options);
    switch (job->reduce) {
    case REDUCE_SCALAR:
        return give_sum(run, product, job->semiring.monoid, result);
    case REDUCE_ROWS:
        return give_whole(run, product, NULL, row_ids, result);
    default:
        return give_whole(run, product, row_ids, col_ids, result);
    }
}

static bool run_spmv(Run *run, const Job *job, Result *result) {
    if (!check_matrix(run, &job->a, "a")) {
        return false;
    }
    Ids *row_ids = operand_row_ids(&job->a);
    SCOPED_MATRIX *x =
        operand_vector(run, &job->b, "x", operand_col_ids(&job->a), reference_type(job));
    SCOPED_MATRIX *mask = NULL;
    if (!x || !operand_mask(run, &job->mask, NULL, row_ids, &mask)) {
        return false;
    }
    SCOPED_LABELLED a =
        operand_selected(staging_run(run), &job->a, multiply_reads_first(job->semiring.multiply));
    SpmvOptions options = {
        .semiring = job->semiring,
        .type = linear_type(job),
        .mask = {mask, job->mask.complement},
        .transpose_a = job->a.transpose,
        .deterministic = job->deterministic,
        .reused = usage_plans_now(run, job->a.graph),
    };
    SCOPED_MATRIX *y = sharded_spmv(run, a.matrix, x, &options);
    if (job->reduce == REDUCE_SCALAR) {
        return give_sum(run, y, job->semiring.monoid, result);
    }
    return give_whole(run, y, NULL, row_ids, result);
}

static bool has_own_ids(const Operand *operand) {
    return operand->kind == OPERAND_STORED ? operand->graph->col_ids != NULL
                                           : operand->literal.ids != NULL;
}

/* Leaves *ids NULL for a number, or an array that is matched by position. */
static bool own_vector_ids(Run *run, const Operand *operand, Ids **ids) {
    if (operand->kind == OPERAND_STORED) {
        *ids = ids_retain(operand->graph->col_ids);
    } else if (operand->kind == OPERAND_LITERAL && operand->literal.ids) {
        *ids = ids_from_list(run, (IdList){operand->literal.ids, operand->literal.count});
        return *ids != NULL;
    }
    return true;
}

static Ids *joined_ids(Run *run, const Job *job, Ids *left, Ids *right, const char *left_name,
                       const char *right_name) {
    bool may_be_disjoint = job->is_union && !(left->declared && right->declared);
    if (!may_be_disjoint && !check_joinable(run, left, right, left_name, right_name)) {
        return NULL;
    }
    return ids_union(run, left, right);
}

/* Arrays with no ids of their own are numbered from 0, as they are exported. */
static Ids *positional_ids(Run *run, const Job *job) {
    const Operand *array = job->a.kind == OPERAND_NUMBER ? &job->b : &job->a;
    if (array->kind == OPERAND_STORED || array->kind == OPERAND_LITERAL) {
        uint64_t length =
            array->kind == OPERAND_STORED ? array->graph->matrix->cols : array->literal.count;
        return ids_range(run, 0, (uint32_t)length, false);
    }
    fail(&run->error, STATUS_INVALID, "a number alone has no vertices; name a vector or a graph");
    return NULL;
}

static Ids *vector_result_ids(Run *run, const Job *job) {
    SCOPED_IDS *left = NULL;
    SCOPED_IDS *right = NULL;
    if (!own_vector_ids(run, &job->a, &left) || !own_vector_ids(run, &job->b, &right)) {
        return NULL;
    }
    if (left && right) {
        return joined_ids(run, job, left, right, "the ids of `a`", "those of `b`");
    }
    return left || right ? ids_retain(left ? left : right) : positional_ids(run, job);
}

static bool find_result_ids(Run *run, const Job *job, Ids **row_ids, Ids **col_ids) {
    const Operand *a = &job->a;
    const Operand *b = job->operation == OP_COPY ? a : &job->b;
    if (operand_is_vector(a) != operand_is_vector(b)) {
        return fail(&run->error, STATUS_MISMATCH, "`a` and `b` must be two graphs or two vectors");
    }
    if (operand_is_vector(a)) {
        *col_ids = vector_result_ids(run, job);
        return *col_ids != NULL;
    }
    *row_ids = joined_ids(run, job, operand_row_ids(a), operand_row_ids(b), "the rows of `a`",
                          "the rows of `b`");
    if (*row_ids) {
        *col_ids = joined_ids(run, job, operand_col_ids(a), operand_col_ids(b),
                              "the columns of `a`", "the columns of `b`");
    }
    return *col_ids != NULL;
}

static Matrix *matched_operand(Run *run, const Job *job, const Operand *operand, const char *field,
                               bool values_are_read, Ids *row_ids, Ids *col_ids) {
    if (!row_ids) {
        return operand_vector(run, operand, field, col_ids, reference_type(job));
    }
    SCOPED_LABELLED oriented = operand_oriented(run, operand, values_are_read);
    return match_by_id(run, oriented, row_ids, col_ids, false, field);
}

static Matrix *combine_operands(Run *run, const Job *job, Ids *row_ids, Ids *col_ids) {
    Multiply multiply = job->semiring.multiply;
    bool reads_all = job->operation == OP_COPY || job->is_union;
    SCOPED_MATRIX *a = matched_operand(
        run, job, &job->a, "a", reads_all || multiply_reads_first(multiply), row_ids, col_ids);
    if (!a || job->operation == OP_COPY) {
        return matrix_cast(run, a, linear_type(job));
    }
    SCOPED_MATRIX *b = matched_operand(
        run, job, &job->b, "b", reads_all || multiply_reads_second(multiply), row_ids, col_ids);
    return matrix_ewise(run, a, b, multiply, job->is_union, linear_type(job));
}

static bool run_elementwise(Run *run, const Job *job, Result *result) {
    SCOPED_IDS *row_ids = NULL;
    SCOPED_IDS *col_ids = NULL;
    SCOPED_MATRIX *mask = NULL;
    if (!find_result_ids(run, job, &row_ids, &col_ids) ||
        !operand_mask(run, &job->mask, row_ids, col_ids, &mask)) {
        return false;
    }
    SCOPED_MATRIX *combined = combine_operands(run, job, row_ids, col_ids);
    SCOPED_MATRIX *masked = matrix_mask(run, combined, (Mask){mask, job->mask.complement});
    /* What is made of arrays is an array, so that it still fits any graph of its length. */
    bool has_ids = has_own_ids(&job->a) || has_own_ids(&job->b);
    if (!give_whole(run, masked, row_ids, has_ids ? col_ids : NULL, result)) {
        return false;
    }
    if (job->operation == OP_COPY && job->type == TYPE_AUTO && job->a.kind == OPERAND_STORED) {
        result->whole->labels = ids_retain(job->a.graph->labels);
    }
    return true;
}

bool linear_run(Run *run, const Job *job, Result *result) {
    switch (job->operation) {
    case OP_MXM:
        return run_mxm(run, job, result);
    case OP_SPMV:
        return run_spmv(run, job, result);
    default:
        return run_elementwise(run, job, result);
    }
}
