/* The operations mxm and spmv. */
#include "engine/algebra/arithmetic.h"
#include "engine/linear/chosen_rows.h"
#include "engine/linear/overflow.h"
#include "engine/linear/positions.h"
#include "engine/linear/record.h"
#include "engine/linear/triangle_product.h"

/* B over A's column ids, and still not transposed: a masked product wants it that way. */
static Matrix *right_operand(Run *run, const LinearJob *job) {
    const Operand *b = &job->b;
    Ids *inner = operand_col_ids(&job->a);
    if (!check_joinable(run, inner, operand_row_ids(b), "the columns of `a`", "the rows of `b`")) {
        return NULL;
    }
    SCOPED_LABELLED selected = operand_selected(run, b, job_reads_values(job, b));
    return match_by_id(run, selected, b->transpose ? selected.row_ids : inner,
                       b->transpose ? inner : selected.col_ids, false, "b");
}

static bool match_for_mxm(Run *run, MatchedJob *operands) {
    const LinearJob *job = operands->job;
    operands->b = right_operand(run, job);
    if (job->has_chosen_rows) {
        return operands->b && match_chosen_rows(run, operands);
    }
    if (operands->b && operand_mask(run, &job->mask, operand_row_ids(&job->a),
                                    operand_col_ids(&job->b), true, &operands->mask)) {
        operands->a = operand_oriented(run, &job->a, job_reads_values(job, &job->a)).matrix;
    }
    return operands->a != NULL;
}

static bool match_for_spmv(Run *run, MatchedJob *operands) {
    const LinearJob *job = operands->job;
    const Operand *a = &job->a;
    operands->b =
        operand_vector(run, &job->b, "x", operand_col_ids(a), operands->typing->written[1]);
    if (job->has_chosen_rows) {
        return operands->b && match_chosen_rows(run, operands);
    }
    if (operands->b &&
        operand_mask(run, &job->mask, NULL, operand_row_ids(a), true, &operands->mask)) {
        operands->a = operand_selected(run, a, job_reads_values(job, a)).matrix;
    }
    return operands->a != NULL;
}

static Matrix *multiply_matrices(Run *run, const MatchedJob *operands, Semiring semiring,
                                 bool estimate) {
    const LinearJob *job = operands->job;
    MxmOptions options = {
        .semiring = semiring,
        .type = operands->typing->input,
        .mask = {operands->mask, job->mask.complement},
        .reduce = job->reduce,
        .transpose_b = job->b.transpose,
        .estimate = estimate,
        .method = job->method,
        .deterministic = job->deterministic,
        .keep = operands->keep,
    };
    return matrix_mxm(run, operands->a, operands->b, &options);
}

/* Chosen rows do not, and nor does a program's local. */
static bool matrix_outlasts_job(const LinearJob *job) {
    return !job->has_chosen_rows && job->a.graph && job->a.graph->matrix->shared;
}

static Matrix *multiply_vector(Run *run, const MatchedJob *operands, Semiring semiring,
                               bool estimate) {
    const LinearJob *job = operands->job;
    SpmvOptions options = {
        .semiring = semiring,
        .type = operands->typing->input,
        .mask = {operands->mask, job->mask.complement},
        .transpose_a = job->a.transpose && !job->has_chosen_rows,
        .deterministic = job->deterministic,
        .reused = operands->is_reused && !job->has_chosen_rows,
        .estimate = estimate,
        .count_later = operands->goes_straight_out,
    };
    bool missed_plan = run->missed_plan;
    SCOPED_MATRIX *y = matrix_spmv(run, operands->a, operands->b, &options);
    if (!matrix_outlasts_job(job)) {
        run->missed_plan = missed_plan; /* A warm-up could not leave one behind. */
    }
    return job->reduce == REDUCE_SCALAR ? matrix_sum_to_matrix(run, y, semiring) : matrix_retain(y);
}

/* A sum that wrapped may be among the entries that `keep` dropped. Each row's extremes settle that
 * with no more memory, unless one lies so near int64's limit that the whole product must tell. */
static bool check_kept_product(Run *run, MatchedJob operands, OverflowRisk risk, Matrix *kept) {
    operands.keep = (KeepPerRow){.count = 1};
    OverflowRisk in_terms = {.in_terms = risk.in_terms};
    if (!overflow_check(run, in_terms, &operands, kept)) {
        return false;
    }
    bool is_near_limit = false;
    for (int side = 0; risk.in_sums && side < 2; side++) {
        operands.keep.ascending = side == 1;
        if (!overflow_check_estimate(run, &operands, &is_near_limit)) {
            return false;
        }
    }
    if (!is_near_limit) {
        return true;
    }
    operands.keep = (KeepPerRow){0};
    OverflowRisk in_sums = {.in_sums = true};
    SCOPED_MATRIX *whole = multiply_matrices(run, &operands, operands.typing->semiring, false);
    return overflow_check(run, in_sums, &operands, whole);
}

static bool needs_no_cast(const Typing *typing) {
    return typing->output == signature_of(typing->semiring, typing->input).output;
}

/* Positions are summed in int64, and a sum that then wraps into a narrower type changes order. */
static bool cast_keeps_order(const Typing *typing) {
    Sums sums = monoid_traits(typing->semiring.monoid).sums;
    return needs_no_cast(typing) || sums == SUMS_LOGIC ||
           (sums == SUMS_CHOICE && type_size(typing->output) >= sizeof(int32_t));
}

static bool match_operands(Run *run, MatchedJob *operands, Ids **labels) {
    const LinearJob *job = operands->job;
    const Typing *typing = operands->typing;
    if (!(job->operation == &OP_MXM ? match_for_mxm(run, operands)
                                    : match_for_spmv(run, operands))) {
        return false;
    }
    if (typing->semiring.multiply != MULTIPLY_OWN) {
        *labels = ids_retain(product_labels(job, typing));
        return true;
    }
    const Graph *graphs[] = {job->a.graph, job->b.graph};
    Matrix **matrices[] = {&operands->a, &operands->b};
    return match_vertex_fields(run, &typing->own_multiply, product_position_ids(job), false, graphs,
                               matrices, labels);
}

static bool give_sum(Run *run, const MatchedJob *operands, Matrix *product, Result *result) {
    const Typing *typing = operands->typing;
    Scalar sum;
    if (!matrix_sum(run, product, typing->semiring, &sum)) {
        return false;
    }
    if (typing->gives_ids && product->entries == 0) {
        sum = scalar_empty_sum(typing->semiring.monoid, TYPE_INT64);
    } else if (typing->gives_ids) {
        uint32_t position = (uint32_t)sum.as.int32;
        sum = scalar_int64(ids_get(product_labels(operands->job, typing), position).integer);
    }
    result_add_scalar(result, "value", sum);
    return true;
}

static bool give_whole(Run *run, const MatchedJob *operands, Matrix *product, Ids *labels,
                       Result *result) {
    const LinearJob *job = operands->job;
    PositionIds at = product_position_ids(job);
    bool is_matrix = job->operation == &OP_MXM && job->reduce == REDUCE_NONE;
    result->whole =
        is_matrix ? graph_wrap(run, product, at.i, at.j) : graph_wrap(run, product, NULL, at.i);
    if (!result->whole) {
        return false;
    }
    graph_set_fill(result->whole, typing_fill(operands->typing));
    result->whole->labels = ids_retain(labels);
    return graph_set_record(run, result->whole, operands->typing->record);
}

static bool run_product(Run *run, const OperationInput *input, Result *result) {
    const LinearJob *job = input->parameters;
    Typing typing;
    OverflowRisk risk;
    if (!job_typing(job, &typing, &run->error) || !overflow_risk(run, job, &typing, &risk)) {
        return false;
    }
    bool is_safe = !risk.in_terms && !risk.in_sums;
    if (is_safe && is_triangle_product(job, typing.input)) {
        Scalar sum = {0};
        bool is_summed = triangle_product_sum(run, job, typing.input, &sum);
        result_add_scalar(result, "value", sum);
        return is_summed;
    }
    CLEANUP(matched_job_free)
    MatchedJob operands = {.job = job, .typing = &typing, .is_reused = input->is_reused};
    SCOPED_IDS *labels = NULL;
    if (!match_operands(run, &operands, &labels)) {
        return false;
    }
    operands.goes_straight_out = is_safe && job->reduce == REDUCE_NONE &&
                                 job->into.kind == OPERAND_NONE && needs_no_cast(&typing);
    operands.evaluate = job->operation == &OP_MXM ? multiply_matrices : multiply_vector;
    bool keeps_inside = cast_keeps_order(&typing);
    operands.keep = keeps_inside ? job->keep : (KeepPerRow){0};
    SCOPED_MATRIX *product = operands.evaluate(run, &operands, typing.semiring, false);
    bool is_exact = operands.keep.count > 0 ? check_kept_product(run, operands, risk, product)
                                            : overflow_check(run, risk, &operands, product);
    if (!is_exact || !matrix_replace(&product, matrix_cast(run, product, typing.output)) ||
        (!keeps_inside &&
         !matrix_replace(&product, matrix_keep_per_row(run, product, job->keep)))) {
        return false;
    }
    return job->reduce == REDUCE_SCALAR ? give_sum(run, &operands, product, result)
                                        : give_whole(run, &operands, product, labels, result) &&
                                              write_into(run, input, result);
}

static const char *single_number_hint(const void *parameters) {
    const LinearJob *job = parameters;
    return job->reduce == REDUCE_SCALAR ? "leave out `reduce`" : NULL;
}

static bool is_distributed(const Operand *operand) {
    return operand->kind == OPERAND_STORED && matrix_is_distributed(operand->graph->matrix);
}

/* The result is whole in every process, so one that nothing cuts down is left to a single one. So
 * is whatever needs all of a mask, or of `into`. */
static bool runs_on_parts(const void *parameters) {
    const LinearJob *job = parameters;
    bool has_mask = job->mask.kind != OPERAND_NONE;
    bool is_cut_down =
        has_mask || job->reduce != REDUCE_NONE || job->keep.count > 0 || job->has_chosen_rows;
    bool needs_whole_mask =
        job->into.kind != OPERAND_NONE || (job->mask.complement && !is_distributed(&job->a));
    return (is_cut_down || !is_distributed(&job->a) || !is_distributed(&job->b)) &&
           !(needs_whole_mask && is_distributed(&job->mask)) && !is_distributed(&job->into);
}

static const char *const MXM_REDUCTIONS[] = {[REDUCE_ROWS] = "rows", [REDUCE_SCALAR] = "scalar"};
static const char *const SPMV_REDUCTIONS[] = {[REDUCE_SCALAR] = "scalar"};

#define A_PARAMETER                                                                                \
    PARAMETER(LinearJob, a, PARAMETER_MATRIX, "The matrix A.", .required = true,                   \
              .reads_values = linear_reads_a)
#define SEMIRING_PARAMETER                                                                         \
    PARAMETER(LinearJob, semiring, PARAMETER_SEMIRING,                                             \
              "MONOID_MULTIPLY, such as `min_plus`, or a `monoid` and a `multiply`.")
#define DETERMINISTIC_PARAMETER                                                                    \
    PARAMETER(LinearJob, deterministic, PARAMETER_FLAG, "Gives the same bits on every run.")

static const Parameter MXM_PARAMETERS[] = {
    A_PARAMETER,
    PARAMETER(LinearJob, b, PARAMETER_MATRIX,
              "The matrix B: a graph, or an array with a row for each column of A in id order.",
              .required = true, .reads_values = linear_reads_b),
    MASK_PARAMETER(PARAMETER_MATRIX_MASK),
    SEMIRING_PARAMETER,
    TYPE_PARAMETER,
    ARGS_PARAMETER,
    PARAMETER(LinearJob, reduce, PARAMETER_CHOICE,
              "Sums each row, or all, with the semiring's monoid.", CHOICES(MXM_REDUCTIONS)),
    PARAMETER(LinearJob, method, PARAMETER_CHOICE,
              "A hint of how to multiply, which does not change the answer.",
              CHOICES(METHOD_NAMES)),
    DETERMINISTIC_PARAMETER,
    KEEP_PARAMETER,
    INTO_PARAMETERS(PARAMETER_MATRIX_OR_VECTOR),
    {0},
};

const Operation OP_MXM = {
    .name = "mxm",
    .summary = "C = A B, where the mask allows.",
    .gives = "a matrix",
    .parameters = MXM_PARAMETERS,
    LINEAR_RECORD(OP_MXM),
    .outputs = SUM_OUTPUTS,
    .single_number_hint = single_number_hint,
    .choose_rows = product_choose_rows,
    .foresee = foresee_product,
    .cost = mxm_cost,
    .list_needs = list_product_needs,
    .sharding = mxm_sharding,
    .runs_on_parts = runs_on_parts,
    .run = run_product,
};

static const Parameter SPMV_PARAMETERS[] = {
    A_PARAMETER,
    {"x", PARAMETER_VECTOR, offsetof(LinearJob, b),
     .help = "The vector x: a number for every entry, an array in id order, or values by id.",
     .required = true, .reads_values = linear_reads_b, .example = "1"},
    MASK_PARAMETER(PARAMETER_VECTOR_MASK),
    SEMIRING_PARAMETER,
    TYPE_PARAMETER,
    ARGS_PARAMETER,
    PARAMETER(LinearJob, reduce, PARAMETER_CHOICE,
              "Sums the product's entries with the semiring's monoid.", CHOICES(SPMV_REDUCTIONS)),
    DETERMINISTIC_PARAMETER,
    INTO_PARAMETERS(PARAMETER_VECTOR),
    {0},
};

const Operation OP_SPMV = {
    .name = "spmv",
    .summary = "y = A x, where the mask allows.",
    .gives = "a vector",
    .parameters = SPMV_PARAMETERS,
    LINEAR_RECORD(OP_SPMV),
    .outputs = SUM_OUTPUTS,
    .single_number_hint = single_number_hint,
    .choose_rows = product_choose_rows,
    .foresee = foresee_product,
    .cost = spmv_cost,
    .list_needs = list_product_needs,
    .sharding = spmv_sharding,
    .runs_on_parts = runs_on_parts,
    .run = run_product,
};
