/* The operation ewise. */
#include "engine/linear/exact.h"
#include "engine/linear/labels.h"
#include "engine/linear/pair.h"
#include "engine/linear/record.h"
#include "engine/linear/sums.h"
#include "engine/linear/union_typing.h"
#include "engine/linear/wrap_test.h"

static bool type_sum_of(const LinearJob *job, const Typing *terms, Typing *sum, Error *error) {
    return type_sum(job, values_of_type(typing_value_type(terms)), sum, error);
}

static bool check_ewise_sum(const LinearJob *job, const Typing *typing, Error *error) {
    if (job->to == SUM_NONE) {
        return !job->semiring.monoid.is_given ||
               fail(error, STATUS_INVALID, "`monoid` is for `reduce`");
    }
    Typing sum;
    bool is_vector = foresee_pair(job).kind == RESULT_VECTOR;
    return type_sum_of(job, typing, &sum, error) && check_sum(job, is_vector, &sum, error);
}

static bool check_ewise(const void *parameters, Error *error) {
    const LinearJob *job = parameters;
    Typing typing;
    return check_pair(job, error) && job_typing(job, &typing, error) &&
           check_fill(job, &typing, error) && check_labels(job, &typing, error) &&
           check_ewise_sum(job, &typing, error) && check_into(job, error);
}

static Foresight foresee_ewise(const void *parameters) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    Foresight made = foresee_pair(job);
    made.type = typing_value_type(&typing);
    made.labels = typing_function(&typing) ? likely_labels(job, typing_function(&typing), &made)
                                           : inherited_labels(job, &typing);
    Typing sum;
    Error ignored = {0};
    bool is_summed = job->to != SUM_NONE && type_sum_of(job, &typing, &sum, &ignored);
    return foresee_into(job, is_summed ? foresee_sum(job, made, &sum) : made);
}

static Cost ewise_cost(const void *parameters) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    double work = pair_entries(job);
    return cost_with_into(job, cost_of_pass(work, work, typing.output));
}

static void list_ewise_needs(const void *parameters, NeedVisitor visitor) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    if (typing_function(&typing)) {
        need_map(visitor, typing_function(&typing));
    }
    Typing sum;
    Error ignored = {0};
    if (job->to != SUM_NONE && type_sum_of(job, &typing, &sum, &ignored)) {
        need_sum(visitor, sum.semiring, sum.output);
    }
    list_shared_needs(job, visitor);
}

static Pairing pairing_of(const LinearJob *job, const Typing *typing, const Frame *frame) {
    bool is_union = job->mode == MODE_UNION;
    return (Pairing){
        .multiply = typing->semiring.multiply,
        .is_union = is_union,
        .fills = is_union && (job->fill.is_given || union_fills_zero(typing->semiring.multiply)),
        .fill = {job->fill.items[0], job->fill.items[1]},
        .function = typing_function(typing),
        .is_vector = !frame->row_ids,
    };
}

static bool answer_with_entries(Run *run, const LinearJob *job, const Typing *typing,
                                const Frame *frame, Matrix *entries, Ids *labels, Result *result) {
    if (job->to == SUM_NONE) {
        return frame_answer(run, frame, entries, typing->record, labels, result);
    }
    Typing sum;
    return entries && type_sum_of(job, typing, &sum, &run->error) &&
           answer_with_sum(run, job, frame, entries, &sum, &(Operand){0}, labels, result);
}

static bool is_inner_product(const LinearJob *job, const Typing *typing, const MatchedPair *pair) {
    return job->to == SUM_SCALAR && job->semiring.monoid.name == MONOID_PLUS &&
           typing->semiring.multiply == MULTIPLY_TIMES && type_is_float(typing->input) &&
           has_every_entry(pair->sides[0]) && has_every_entry(pair->sides[1]);
}

static bool check_pairs_do_not_wrap(Run *run, const MatchedPair *pair, Pairing pairing) {
    Function test;
    if (!function_wrap_test(pairing.function, &test, &run->error)) {
        return false;
    }
    pairing.function = &test;
    pairing.is_union = pairing.fills; /* A value that is only passed through cannot wrap. */
    SCOPED_MATRIX *verdicts =
        matrix_pair_up(run, pair->sides[0], pair->sides[1], pairing, TYPE_BOOL);
    return check_no_verdict(run, verdicts);
}

static bool run_ewise(Run *run, const OperationInput *input, Result *result) {
    const LinearJob *job = input->parameters;
    Typing typing;
    SCOPED_FRAME frame = {0};
    SCOPED_PAIR pair = {0};
    SCOPED_IDS *labels = NULL;
    if (!job_typing(job, &typing, &run->error) || !match_pair(run, job, &typing, &frame, &pair) ||
        !match_labels(run, job, &typing, &frame, &pair.sides[0], &pair.sides[1], &labels)) {
        return false;
    }
    Matrix *a = pair.sides[0];
    Matrix *b = pair.sides[1];
    if (is_inner_product(job, &typing, &pair)) {
        Scalar sum;
        bool is_summed = matrix_inner_product(run, a, b, typing.input, &sum);
        result_add_scalar(result, "value", sum);
        return is_summed;
    }
    Pairing pairing = pairing_of(job, &typing, &frame);
    if (input->refuses_wrapping && pairing.function && function_may_wrap(pairing.function) &&
        !check_pairs_do_not_wrap(run, &pair, pairing)) {
        return false;
    }
    SCOPED_MATRIX *combined = exact_pair_up(run, a, b, pairing, &typing);
    return answer_with_entries(run, job, &typing, &frame, combined, labels, result) &&
           write_into(run, input, result);
}

static const char *const MODE_NAMES[] = {[MODE_INTERSECT] = "intersect", [MODE_UNION] = "union"};

static const Parameter EWISE_PARAMETERS[] = {
    ENTRIES_PARAMETER,
    PARAMETER(LinearJob, b, PARAMETER_MATRIX_OR_VECTOR,
              "Another of the same kind, a number, or a vector `as` a row or a column.",
              .required = true, .reads_values = linear_reads_b),
    PARAMETER(LinearJob, mode, PARAMETER_CHOICE, "Where both have an entry, or where either has.",
              CHOICES(MODE_NAMES)),
    OPERATOR_PARAMETER,
    PARAMETER(LinearJob, fill, PARAMETER_VALUE_PAIR,
              "In a union, what stands for an absent entry of `a` and of `b`."),
    MASK_PARAMETER(PARAMETER_MASK),
    TYPE_PARAMETER,
    ARGS_PARAMETER,
    {"reduce", PARAMETER_CHOICE, offsetof(LinearJob, to),
     .help = "Sums each row, each column or all of the result by `monoid`.", CHOICES(SUM_NAMES)},
    MONOID_PARAMETER,
    INTO_PARAMETERS(PARAMETER_MATRIX_OR_VECTOR),
    {0},
};

const Operation OP_EWISE = {
    .name = "ewise",
    .summary = "Combines two matrices or two vectors, entry by entry.",
    .gives = "a matrix or a vector",
    .parameters = EWISE_PARAMETERS,
    LINEAR_STRUCT(OP_EWISE),
    .outputs = SUM_OUTPUTS,
    .check = check_ewise,
    .single_number_hint = sum_number_hint,
    .foresee = foresee_ewise,
    .written_type = linear_written_type,
    .cost = ewise_cost,
    .list_needs = list_ewise_needs,
    .run = run_ewise,
};
