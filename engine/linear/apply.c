/* The operation apply. */
#include "engine/linear/frame.h"
#include "engine/linear/labels.h"
#include "engine/linear/magnitude.h"
#include "engine/linear/record.h"
#include "engine/linear/wrap_test.h"

typedef struct {
    Type written; /* What numbers in the request are taken as. */
    Type input;   /* What a named operator computes in. */
    ValueType output;
    bool is_checked; /* It negates integers, which must fit int64. */
    bool gives_ids;  /* It takes a vertex field out of records. */
    Function function;
} Application;

static bool is_signed(Type type) {
    return type_kind(type) == TYPE_KIND_INTEGER && !type_is_unsigned(type);
}

static bool negates(Unary unary, Type type) {
    return !type_is_inexact(type) &&
           (unary == UNARY_AINV || (unary == UNARY_ABS && is_signed(type)));
}

static Type default_input(Unary unary, Type own) {
    if (unary == UNARY_ONE || negates(unary, own)) {
        return TYPE_INT64;
    }
    bool needs_float = unary_gives(unary) == UNARY_FLOAT || unary == UNARY_MINV;
    return needs_float && !type_is_inexact(own) ? TYPE_FP64 : own;
}

static Type output_of(Unary unary, Type input) {
    UnaryGives gives = unary_gives(unary);
    if (gives == UNARY_MAGNITUDE && type_is_complex(input)) {
        return input == TYPE_FC32 ? TYPE_FP32 : TYPE_FP64;
    }
    return gives == UNARY_BOOL ? TYPE_BOOL : input;
}

static bool type_named(const LinearJob *job, Type own, Application *plan, Error *error) {
    Unary unary = job->unary.name;
    bool is_default = job->type.type == TYPE_AUTO;
    plan->input = is_default ? default_input(unary, own) : job->type.type;
    plan->output = (ValueType){output_of(unary, plan->input), NULL};
    plan->is_checked = is_default && negates(unary, own);
    if (plan->input == TYPE_RECORD || (own == TYPE_RECORD && unary != UNARY_ONE)) {
        return fail(error, STATUS_INVALID,
                    "`operator`: %s needs numbers, not records; an expression can make one, or "
                    "read its fields",
                    UNARY_NAMES[unary]);
    }
    return unary_gives(unary) != UNARY_BITS || type_kind(plan->input) == TYPE_KIND_INTEGER ||
           fail(error, STATUS_INVALID,
                "`operator`: %s works on the bits of integers, and these values are %s",
                UNARY_NAMES[unary], TYPE_NAMES[plan->input]);
}

static bool type_expression(const LinearJob *job, ValueType own, Application *plan, Error *error) {
    ExpressionScope scope = {.offers = READS_X | READS_I | READS_J,
                             .x = own,
                             .arguments = job->args,
                             .type = job->type.record ? TYPE_AUTO : job->type.type,
                             .output = job->type};
    const Expression *expression = job->unary.expression;
    /* With no `type`, a record that it makes of a record is of the same type. */
    ExpressionScope to_own = scope;
    to_own.output = own;
    Error ignored = {0};
    bool gives_own = own.record && job->type.type == TYPE_AUTO &&
                     expression_compile(expression, &to_own, &plan->function, &ignored);
    if (!gives_own && !expression_compile(expression, &scope, &plan->function, error)) {
        return false;
    }
    plan->gives_ids = job->type.type == TYPE_AUTO && operand_labels(&job->a) &&
                      picks_vertex_field(&plan->function);
    plan->output = plan->gives_ids ? (ValueType){TYPE_INT32, NULL} : plan->function.output;
    return true;
}

static bool type_apply(const LinearJob *job, Application *plan, Error *error) {
    ValueType own = operand_value_type(&job->a);
    plan->written = own.type;
    plan->is_checked = plan->gives_ids = false;
    return job->unary.expression ? type_expression(job, own, plan, error)
                                 : type_named(job, own.type, plan, error);
}

static bool apply_reads_a(const void *parameters) {
    const LinearJob *job = parameters;
    return unary_reads(job->unary) & READS_X;
}

static bool check_apply(const void *parameters, Error *error) {
    const LinearJob *job = parameters;
    Application plan;
    return check_not_broadcast(&job->a, "a", error) &&
           (!apply_reads_a(job) || !operand_is_labelled(&job->a) ||
            check_is_numeric(&job->a, "a", error)) &&
           type_apply(job, &plan, error) && check_into(job, error);
}

static Foresight foresee_apply(const void *parameters) {
    const LinearJob *job = parameters;
    Application plan;
    Error ignored = {0};
    if (!type_apply(job, &plan, &ignored)) {
        return foresee_like(&job->a, (ValueType){TYPE_FP64, NULL});
    }
    Foresight made = foresee_like(&job->a, plan.output);
    if (job->unary.expression) {
        made.labels =
            plan.gives_ids ? operand_labels(&job->a) : likely_labels(job, &plan.function, &made);
    }
    return foresee_into(job, made);
}

static void list_apply_needs(const void *parameters, NeedVisitor visitor) {
    const LinearJob *job = parameters;
    Application plan;
    Error ignored = {0};
    if (job->unary.expression && type_apply(job, &plan, &ignored)) {
        need_map(visitor, &plan.function);
    }
    list_shared_needs(job, visitor);
}

/* -2^63 has no negation in int64, and nor has a uint64 past 2^63. */
static bool check_negation_fits(Run *run, Matrix *values) {
    uint64_t magnitude = 0;
    uint64_t limit = (uint64_t)INT64_MAX + (values->type == TYPE_UINT64);
    return type_size(values->type) < sizeof(int64_t) ||
           (integer_magnitude(run, values, &magnitude) &&
            (magnitude <= limit || refuse_large_result(run)));
}

static Matrix *apply_named(Run *run, Matrix *values, Unary unary, const Application *plan) {
    if (plan->is_checked && !check_negation_fits(run, values)) {
        return NULL;
    }
    SCOPED_MATRIX *read = matrix_as_operand(run, values, unary != UNARY_ONE, false);
    SCOPED_MATRIX *typed = matrix_cast(run, read, plan->input);
    SCOPED_MATRIX *applied = matrix_apply(run, typed, unary);
    return matrix_cast(run, applied, plan->output.type);
}

/* A field that names no vertex leaves no entry. */
static bool answer_with_ids(Run *run, const Frame *frame, Matrix *positions, Ids *labels,
                            Result *result) {
    Filter from_first = {.select = {SELECT_VALUE, COMPARE_GE, scalar_int64(0)}};
    Filter to_last = {.select = {SELECT_VALUE, COMPARE_LT, scalar_int64(labels->count)}};
    SCOPED_MATRIX *named = matrix_cast(run, positions, TYPE_INT32);
    if (!matrix_replace(&named, matrix_filter(run, named, &from_first)) ||
        !matrix_replace(&named, matrix_filter(run, named, &to_last)) ||
        !frame_answer(run, frame, named, NULL, labels, result)) {
        return false;
    }
    graph_set_fill(result->whole, scalar_int64(-1));
    return true;
}

static bool answer_with_function(Run *run, const LinearJob *job, const Application *plan,
                                 const Frame *frame, Matrix **values, Result *result) {
    const Function *function = &plan->function;
    SCOPED_IDS *labels = NULL;
    if (!plan->gives_ids && !match_entry_fields(run, job, function, frame, values, NULL, &labels)) {
        return false;
    }
    SCOPED_MATRIX *applied = matrix_map(run, (Mapping){function, *values, NULL, !frame->row_ids});
    return plan->gives_ids ? answer_with_ids(run, frame, applied, operand_labels(&job->a), result)
                           : frame_answer(run, frame, applied, plan->output.record, labels, result);
}

static bool check_map_does_not_wrap(Run *run, Mapping mapping) {
    if (!function_may_wrap(mapping.function)) {
        return true;
    }
    Function test;
    if (!function_wrap_test(mapping.function, &test, &run->error)) {
        return false;
    }
    mapping.function = &test;
    SCOPED_MATRIX *verdicts = matrix_map(run, mapping);
    return check_no_verdict(run, verdicts);
}

static bool run_apply(Run *run, const OperationInput *input, Result *result) {
    const LinearJob *job = input->parameters;
    Named a = {&job->a, "a"};
    Application plan;
    SCOPED_FRAME frame = {0};
    SCOPED_MATRIX *mask = NULL;
    if (!type_apply(job, &plan, &run->error) || !frame_of(run, a, &frame) ||
        !frame_mask(run, &frame, &job->mask, &mask)) {
        return false;
    }
    SCOPED_MATRIX *matched = frame_operand(run, &frame, a, plan.written, apply_reads_a(job));
    SCOPED_MATRIX *values = matrix_within(run, matched, (Mask){mask, job->mask.complement});
    if (!values) {
        return false;
    }
    if (job->unary.expression) {
        return answer_with_function(run, job, &plan, &frame, &values, result) &&
               (!input->refuses_wrapping ||
                check_map_does_not_wrap(run,
                                        (Mapping){&plan.function, values, NULL, !frame.row_ids})) &&
               write_into(run, input, result);
    }
    SCOPED_MATRIX *applied = apply_named(run, values, job->unary.name, &plan);
    return frame_answer(run, &frame, applied, NULL, NULL, result) && write_into(run, input, result);
}

static const Parameter PARAMETERS[] = {
    PARAMETER(LinearJob, a, PARAMETER_MATRIX_OR_VECTOR, "A matrix or a vector.", .required = true,
              .reads_values = apply_reads_a),
    {"operator", PARAMETER_UNARY, offsetof(LinearJob, unary),
     .help = "A function of the value x. An expression may also read its row i and column j.",
     .required = true, .example = "\"abs\""},
    MASK_PARAMETER(PARAMETER_MASK),
    INTO_PARAMETERS(PARAMETER_MATRIX_OR_VECTOR),
    TYPE_PARAMETER,
    ARGS_PARAMETER,
    {0},
};

const Operation OP_APPLY = {
    .name = "apply",
    .summary = "A function of each entry.",
    .gives = "a matrix or a vector",
    .parameters = PARAMETERS,
    LINEAR_STRUCT(OP_APPLY),
    .outputs = INTO_OUTPUTS,
    .check = check_apply,
    .foresee = foresee_apply,
    .cost = one_pass_cost,
    .list_needs = list_apply_needs,
    .run = run_apply,
};
