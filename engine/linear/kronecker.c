/* The operation kronecker. */
#include "engine/linear/exact.h"
#include "engine/linear/frame.h"
#include "engine/linear/labels.h"
#include "engine/linear/record.h"
#include "engine/ops/index.h"

static Extent product_extent(const LinearJob *job) {
    Extent a = operand_extent(&job->a, 0);
    Extent b = operand_extent(&job->b, 0);
    return (Extent){FORMAT_SPARSE, a.rows * b.rows, a.cols * b.cols, a.entries * b.entries};
}

static bool check_size(const LinearJob *job, Error *error) {
    Extent product = product_extent(job);
    return (product.rows <= MAX_DIMENSION && product.cols <= MAX_DIMENSION) ||
           fail(error, STATUS_TOO_LARGE,
                "the product would have %.0f rows and %.0f columns, past the limit of %.0f each",
                product.rows, product.cols, (double)MAX_DIMENSION);
}

static bool check_kronecker(const void *parameters, Error *error) {
    const LinearJob *job = parameters;
    Typing typing;
    return check_size(job, error) && job_typing(job, &typing, error) &&
           check_labels(job, &typing, error) && check_into(job, error);
}

static Foresight foresee_kronecker(const void *parameters) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    Foresight made = {.kind = RESULT_MATRIX,
                      .type = typing_value_type(&typing),
                      .extent = product_extent(job),
                      .labels = inherited_labels(job, &typing)};
    return foresee_into(job, made);
}

static Cost kronecker_cost(const void *parameters) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    /* Each factor that has values is spread out as large as the product. */
    int spread = (linear_reads_a(job) && !matrix_is_iso(job->a.graph->matrix)) +
                 (linear_reads_b(job) && !matrix_is_iso(job->b.graph->matrix));
    double entries = product_extent(job).entries;
    Cost cost = cost_of_pass(entries, entries, spread > 0 ? typing.output : TYPE_BOOL);
    double spread_bytes = spread * entries * (double)type_size(typing.output);
    cost.scratch_bytes = estimated_bytes((double)cost.scratch_bytes + spread_bytes);
    return cost_with_into(job, cost);
}

static void list_kronecker_needs(const void *parameters, NeedVisitor visitor) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    if (typing_function(&typing)) {
        need_map(visitor, typing_function(&typing));
    }
    list_shared_needs(job, visitor);
}

static bool number_from_one(Run *run, Extent product, Frame *frame) {
    frame->has_ids = true;
    frame->row_ids = ids_range(run, 1, (uint32_t)product.rows, true);
    frame->col_ids = product.cols == product.rows ? ids_retain(frame->row_ids)
                                                  : ids_range(run, 1, (uint32_t)product.cols, true);
    return frame->row_ids && frame->col_ids;
}

static bool run_kronecker(Run *run, const OperationInput *input, Result *result) {
    const LinearJob *job = input->parameters;
    Typing typing;
    SCOPED_FRAME frame = {0};
    SCOPED_MATRIX *mask = NULL;
    if (!job_typing(job, &typing, &run->error) ||
        !number_from_one(run, product_extent(job), &frame) ||
        !operand_mask(run, &job->mask, frame.row_ids, frame.col_ids, true, &mask)) {
        return false;
    }
    SCOPED_MATRIX *a = operand_oriented(run, &job->a, linear_reads_a(job)).matrix;
    SCOPED_MATRIX *b = a ? operand_oriented(run, &job->b, linear_reads_b(job)).matrix : NULL;
    SCOPED_IDS *labels = NULL;
    /* Under a mask only some pairs meet, and those are checked as they do. */
    if (!b || !match_labels(run, job, &typing, &frame, &a, &b, &labels) ||
        (!mask && !check_all_pairs_exact(run, a, b, &typing)) ||
        !matrix_spread_factors(run, &a, &b)) {
        return false;
    }
    Pairing pairing = {.multiply = typing.semiring.multiply, .function = typing_function(&typing)};
    SCOPED_MATRIX *allowed = matrix_mask(run, a, (Mask){mask, job->mask.complement});
    SCOPED_MATRIX *product = mask ? exact_pair_up(run, allowed, b, pairing, &typing)
                                  : matrix_pair_up(run, a, b, pairing, typing.input);
    return frame_answer(run, &frame, product, typing.record, labels, result) &&
           write_into(run, input, result);
}

static const Parameter PARAMETERS[] = {
    PARAMETER(LinearJob, a, PARAMETER_MATRIX, "The matrix A, with a block for each entry.",
              .required = true, .reads_values = linear_reads_a),
    PARAMETER(LinearJob, b, PARAMETER_MATRIX, "The matrix B, which each block is made of.",
              .required = true, .reads_values = linear_reads_b),
    OPERATOR_PARAMETER,
    MASK_PARAMETER(PARAMETER_MATRIX_MASK),
    INTO_PARAMETERS(PARAMETER_MATRIX),
    TYPE_PARAMETER,
    ARGS_PARAMETER,
    {0},
};

const Operation OP_KRONECKER = {
    .name = "kronecker",
    .summary = "The Kronecker product of two matrices, with ids from 1.",
    .gives = "a matrix",
    .parameters = PARAMETERS,
    LINEAR_STRUCT(OP_KRONECKER),
    .outputs = INTO_OUTPUTS,
    .check = check_kronecker,
    .foresee = foresee_kronecker,
    .cost = kronecker_cost,
    .list_needs = list_kronecker_needs,
    .run = run_kronecker,
};
