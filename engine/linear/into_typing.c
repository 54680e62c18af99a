/* What is known of a write into `into` before it runs: its types, its faults and its cost. */
#include "engine/call/id_values.h"
#include "engine/linear/into.h"
#include "engine/linear/labels.h"

/* Values of one side, once integer labels are spelled out. */
typedef struct {
    OperandValues values;
    Ids *labels;
} WriteSide;

static WriteSide side_of(OperandValues values, Ids *labels) {
    return labels_are_spelled(labels, values.stored.type)
               ? (WriteSide){values_of_type((ValueType){TYPE_INT64, NULL}), NULL}
               : (WriteSide){values, labels};
}

/* A comparison that gave bool would make bools of the values that it only passes on. */
static Multiply in_operands_type(Multiply multiply) {
    static const Multiply RANKS[][2] = {
        {MULTIPLY_EQ, MULTIPLY_ISEQ}, {MULTIPLY_NE, MULTIPLY_ISNE}, {MULTIPLY_LT, MULTIPLY_ISLT},
        {MULTIPLY_LE, MULTIPLY_ISLE}, {MULTIPLY_GT, MULTIPLY_ISGT}, {MULTIPLY_GE, MULTIPLY_ISGE},
    };
    for (size_t i = 0; i < COUNT_OF(RANKS); i++) {
        if (RANKS[i][0] == multiply) {
            return RANKS[i][1];
        }
    }
    return multiply;
}

static bool is_bool(OperandValues values) {
    bool all_bool = values.stored.type == TYPE_BOOL || values.stored.type == TYPE_AUTO;
    for (size_t i = 0; i < values.numbers.count; i++) {
        all_bool = all_bool && values.numbers.items[i].type == TYPE_BOOL;
    }
    return all_bool;
}

static bool type_named(Multiply multiply, OperatorUse use, Accumulation *plan, Error *error) {
    multiply = in_operands_type(multiply);
    Gives gives = multiply_traits(multiply).gives;
    bool computes = gives == GIVES_ARITHMETIC || gives == GIVES_QUOTIENT || gives == GIVES_BITS;
    if (!computes && is_bool(use.x) && is_bool(use.y)) {
        use.type = (ValueType){TYPE_BOOL, NULL};
    }
    if (!type_binary(binary_named(multiply), &use, &plan->typing, error)) {
        return false;
    }
    /* An entry that is only passed on must keep its value, also beside floats. */
    plan->typing.may_round |= use.type.type == TYPE_AUTO && type_is_inexact(plan->typing.input);
    plan->output = typing_value_type(&plan->typing);
    return true;
}

/* Its result is of a type that also holds the values which are only passed on. */
static bool type_expression(const Expression *expression, const OperatorUse *use,
                            Accumulation *plan, Error *error) {
    Function *function = &plan->typing.own_multiply;
    ValueType both = plan->output;
    bool is_settled = both.record || use->type.type != TYPE_AUTO;
    ExpressionScope scope = {.offers = READS_BOTH | use->positions,
                             .x = use->x.stored,
                             .y = use->y.stored,
                             .arguments = use->arguments,
                             .type = use->type.record ? TYPE_AUTO : use->type.type,
                             .output = is_settled ? both : (ValueType){TYPE_AUTO, NULL}};
    scope.x.type = scope.x.type == TYPE_AUTO ? plan->typing.written[0] : scope.x.type;
    plan->function = function;
    if (!expression_compile(expression, &scope, function, error)) {
        return false;
    }
    if (is_settled) {
        return true;
    }
    scope.output.type = type_promote(function->output.type, both.type);
    return scope.output.type == function->output.type ||
           expression_compile(expression, &scope, function, error);
}

static bool type_own(WrittenAccum accum, OperatorUse use, Accumulation *plan, Error *error) {
    if (!accum.monoid.own) {
        return type_expression(accum.binary.expression, &use, plan, error);
    }
    Type written = plan->typing.written[0];
    use.x = values_of_type(plan->output);
    use.y = values_of_type((ValueType){TYPE_AUTO, NULL});
    use.is_union = false;
    bool is_typed = type_monoid(accum.monoid, &use, &plan->typing, error);
    plan->typing.written[0] = written;
    plan->function = &plan->typing.own_monoid.plus;
    return is_typed;
}

static bool type_records(ValueType into, ValueType made, Multiply multiply, Accumulation *plan,
                         Error *error) {
    if (!into.record || !made.record || !record_equals(into.record, made.record)) {
        return fail(error, STATUS_MISMATCH,
                    "`into` and the result must hold numbers, or records of one type");
    }
    plan->output = into;
    plan->typing = (Typing){.semiring = semiring_of(MONOID_ANY, multiply), .input = TYPE_RECORD};
    return multiply == MULTIPLY_FIRST || multiply == MULTIPLY_SECOND ||
           fail(error, STATUS_INVALID,
                "`accum`: %s needs numbers; records take first, second, `min_by`, `max_by` or an "
                "expression",
                MULTIPLY_NAMES[multiply]);
}

static bool join_labels(const LinearJob *job, WriteSide into, WriteSide made, Accumulation *plan,
                        Error *error) {
    plan->labels = into.labels ? into.labels : made.labels;
    if (into.labels && made.labels && !plan->output.record &&
        !ids_equal(into.labels, made.labels)) {
        return fail(error, STATUS_MISMATCH,
                    "the values of `into` and of the result are ids of graphs with different "
                    "vertices");
    }
    Gives gives = multiply_traits(job->accum.binary.name).gives;
    bool chooses = !accum_is_given(job->accum) || gives == GIVES_OPERAND || gives == GIVES_EXTREME;
    return !plan->labels || plan->output.record ||
           (into.labels && made.labels && chooses && job->type.type == TYPE_AUTO) ||
           fail(error, STATUS_MISMATCH,
                "`into`: text ids meet only text ids, by min, max, first or second, and with no "
                "`type`; {\"vertices\": ...} is a vector of them to start from");
}

bool type_accumulation(const LinearJob *job, ValueType made_type, Ids *labels, Accumulation *plan,
                       Error *error) {
    WriteSide into = side_of(values_of_operand(&job->into), operand_labels(&job->into));
    WriteSide made = side_of(values_of_type(made_type), labels);
    WrittenAccum accum = job->accum;
    bool is_own = accum.binary.name == MULTIPLY_OWN;
    OperatorUse use = {.field = accum_is_given(accum) ? "accum" : "into",
                       .x = into.values,
                       .y = made.values,
                       .type = job->type,
                       .arguments = job->args,
                       .positions = READS_I | READS_J,
                       .is_union = true};
    plan->function = NULL;
    plan->output = made_type;
    plan->typing.written[0] = TYPE_AUTO;
    plan->reads_into = accum_is_given(accum) || job->operation == &OP_ASSIGN ||
                       (mask_rules_write(job) && !job->clear);
    Multiply named = accum_is_given(accum) && !is_own ? accum.binary.name : MULTIPLY_SECOND;
    bool is_typed = into.values.stored.record || made_type.record
                        ? type_records(into.values.stored, made_type, named, plan, error)
                        : type_named(named, use, plan, error);
    if (!is_typed || !join_labels(job, into, made, plan, error)) {
        return false;
    }
    if (is_own) {
        if (!type_own(accum, use, plan, error)) {
            return false;
        }
        Type type = plan->output.type = plan->function->output.type;
        bool is_default = job->type.type == TYPE_AUTO && !plan->output.record;
        plan->typing.may_round = is_default && type_is_inexact(type);
        plan->typing.narrows_uint64 = is_default && type == TYPE_INT64 && use_has_uint64(&use);
    }
    return true;
}

Foresight foresee_made(const LinearJob *job) {
    LinearJob alone = *job;
    alone.ignores_into = true;
    return job->operation->foresee(&alone);
}

static bool check_without_into(const LinearJob *job, Error *error) {
    return !(accum_is_given(job->accum) || job->clear) ||
           fail(error, STATUS_INVALID, "`%s` needs `into`: what the result is written into",
                job->clear ? "clear" : "accum");
}

bool check_into(const LinearJob *job, Error *error) {
    if (job->into.kind == OPERAND_NONE) {
        return check_without_into(job, error);
    }
    if (job->keep.count > 0) {
        return fail(error, STATUS_INVALID,
                    "`keep_per_row` and `into` do not go together; keep the entries in a `copy` of "
                    "the result");
    }
    Foresight made = foresee_made(job);
    if (made.kind == RESULT_SCALAR) {
        return fail(error, STATUS_INVALID,
                    "the result is a single number, so it cannot be written `into` anything");
    }
    if ((made.kind == RESULT_VECTOR) != operand_is_vector(&job->into)) {
        return fail(error, STATUS_MISMATCH, "`into` must be a %s, as the result is",
                    made.kind == RESULT_VECTOR ? "vector" : "graph");
    }
    Accumulation plan;
    return check_not_broadcast(&job->into, "into", error) &&
           type_accumulation(job, made.type, made.labels, &plan, error) &&
           (!job->accum.monoid.own || check_monoid_laws(&plan.typing, "accum", error));
}

Foresight foresee_into(const LinearJob *job, Foresight made) {
    Accumulation plan;
    Error ignored = {0};
    if (job->into.kind == OPERAND_NONE || job->ignores_into ||
        !type_accumulation(job, made.type, made.labels, &plan, &ignored)) {
        return made;
    }
    Extent into = operand_extent(&job->into, made.extent.cols);
    made.type = plan.output;
    made.labels = plan.labels;
    made.extent.entries = fmax(made.extent.entries, into.entries);
    if (job->into.graph && !made.col_ids) {
        made.col_ids = operand_col_ids(&job->into);
    }
    return made;
}

Cost cost_with_into(const LinearJob *job, Cost cost) {
    if (job->into.kind == OPERAND_NONE) {
        return cost;
    }
    /* Both sides are lined up with the result before they are combined. */
    const double copies = 3;
    Foresight made = foresee_made(job);
    double entries = operand_extent(&job->into, made.extent.cols).entries;
    double entry_bytes = (double)(sizeof(uint32_t) + type_size(made.type.type));
    cost.work += entries;
    cost.cpu_effort += entries;
    cost.gpu_effort += entries;
    cost.steps = fmax(cost.steps, 1) + 1;
    cost.scratch_bytes =
        estimated_bytes(2 * (double)cost.scratch_bytes + copies * entries * entry_bytes);
    return cost;
}

void list_into_needs(const LinearJob *job, NeedVisitor visitor) {
    if (job->into.kind == OPERAND_NONE || job->accum.binary.name != MULTIPLY_OWN) {
        return;
    }
    Foresight made = foresee_made(job);
    Accumulation plan;
    Error ignored = {0};
    if (type_accumulation(job, made.type, made.labels, &plan, &ignored)) {
        need_map(visitor, plan.function);
    }
}
