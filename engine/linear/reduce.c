/* The operation reduce. */
#include "engine/linear/labels.h"
#include "engine/linear/record.h"
#include "engine/linear/sums.h"

static bool type_reduce(const LinearJob *job, Typing *typing, Error *error) {
    return type_sum(job, values_of_operand(&job->a), typing, error);
}

static bool check_reduce(const void *parameters, Error *error) {
    const LinearJob *job = parameters;
    Typing typing;
    bool keeps_labels = monoid_traits(job->semiring.monoid.name).sums == SUMS_CHOICE &&
                        job->to != SUM_SCALAR && job->type.type == TYPE_AUTO;
    return check_not_broadcast(&job->a, "a", error) &&
           (keeps_labels || !operand_is_labelled(&job->a) ||
            check_is_numeric(&job->a, "a", error)) &&
           type_reduce(job, &typing, error) &&
           check_sum(job, operand_is_vector(&job->a), &typing, error) && check_into(job, error);
}

static Foresight foresee_reduce(const void *parameters) {
    const LinearJob *job = parameters;
    Typing typing;
    Error ignored = {0};
    if (!type_reduce(job, &typing, &ignored)) {
        return foresee_scalar(TYPE_FP64);
    }
    Foresight values = foresee_like(&job->a, typing_value_type(&typing));
    values.labels = operand_labels(&job->a);
    return foresee_into(job, foresee_sum(job, values, &typing));
}

static Cost reduce_cost(const void *parameters) {
    const LinearJob *job = parameters;
    Extent a = operand_extent(&job->a, 0);
    double sums =
        job->to == SUM_SCALAR ? 0 : fmin(job->to == SUM_ROWS ? a.rows : a.cols, a.entries);
    bool is_copied = job->to == SUM_COLS || job->mask.kind != OPERAND_NONE;
    return cost_with_into(job, cost_of_pass(a.entries, sums + (is_copied ? a.entries : 0),
                                            foresee_reduce(job).type.type));
}

static void list_reduce_needs(const void *parameters, NeedVisitor visitor) {
    const LinearJob *job = parameters;
    Typing typing;
    Error ignored = {0};
    if (type_reduce(job, &typing, &ignored)) {
        need_sum(visitor, typing.semiring, typing.output);
    }
    list_shared_needs(job, visitor);
}

static bool run_reduce(Run *run, const OperationInput *input, Result *result) {
    const LinearJob *job = input->parameters;
    Named a = {&job->a, "a"};
    Typing typing;
    SCOPED_FRAME frame = {0};
    SCOPED_MATRIX *mask = NULL;
    if (!type_reduce(job, &typing, &run->error) || !frame_of(run, a, &frame) ||
        (job->to == SUM_SCALAR && !frame_mask(run, &frame, &job->mask, &mask))) {
        return false;
    }
    SCOPED_MATRIX *matched = frame_operand(run, &frame, a, typing.written[0], true);
    SCOPED_MATRIX *values = matrix_within(run, matched, (Mask){mask, job->mask.complement});
    return values &&
           answer_with_sum(run, job, &frame, values, &typing, &job->mask, operand_labels(&job->a),
                           result) &&
           write_into(run, input, result);
}

static bool has_no_matrix_mask(const void *parameters) {
    const LinearJob *job = parameters;
    return operand_is_vector(&job->mask);
}

static const Parameter PARAMETERS[] = {
    ENTRIES_PARAMETER,
    MONOID_PARAMETER,
    PARAMETER(LinearJob, to, PARAMETER_CHOICE,
              "One value for each row, for each column, or in all.", CHOICES(SUM_NAMES),
              DEFAULT(SUM_SCALAR)),
    PARAMETER(LinearJob, mask, PARAMETER_MASK,
              "The rows or columns to sum; for `scalar`, the entries."),
    INTO_PARAMETERS(PARAMETER_VECTOR),
    TYPE_PARAMETER,
    ARGS_PARAMETER,
    {0},
};

static const Output OUTPUTS[] = {
    {"value", OUTPUT_NUMBER, .help = "The sum, if `to` is `scalar`."}, CHANGED_OUTPUT, {0}};

const Operation OP_REDUCE = {
    .name = "reduce",
    .summary = "Sums each row, each column or all of the entries by a monoid.",
    .gives = "a vector",
    .parameters = PARAMETERS,
    LINEAR_STRUCT(OP_REDUCE),
    .outputs = OUTPUTS,
    .check = check_reduce,
    .single_number_hint = sum_number_hint,
    .foresee = foresee_reduce,
    .cost = reduce_cost,
    .list_needs = list_reduce_needs,
    .runs_on_parts = has_no_matrix_mask,
    .run = run_reduce,
};
