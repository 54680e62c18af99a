#include "engine/linear/union_typing.h"

#include "engine/algebra/expression/code.h"
#include "engine/linear/monoid_laws.h"

/* Whether a function's results are like its operands, and if so compiles it for them. */
static bool close_function(const Expression *expression, const OperatorUse *use, Typing *typing) {
    ExpressionScope scope = multiply_scope(use, typing);
    ValueType output = typing_value_type(typing);
    bool is_verdict =
        output.type == TYPE_BOOL && (scope.x.type != TYPE_BOOL || scope.y.type != TYPE_BOOL);
    scope.offers = READS_BOTH;
    scope.x = scope.y = scope.output = output;
    Error ignored = {0};
    return !is_verdict &&
           expression_compile(expression, &scope, &typing->own_monoid.plus, &ignored);
}

static bool picks_operand(const Function *function) {
    bool computes = false;
    for (int i = 1; i < function->length; i++) {
        computes |= function->code[i].opcode != OPCODE_CAST;
    }
    return !computes && function->reads & READS_BOTH && function->code[0].opcode == OPCODE_INPUT;
}

static bool is_record_like(ValueType type, const RecordType *record) {
    return type.record && record && record_equals(type.record, record);
}

static bool check_union_of_records(const OperatorUse *use, const Typing *typing, Error *error) {
    if (use->fill.count > 0) {
        return !(use->x.stored.record || use->y.stored.record) ||
               fail(error, STATUS_INVALID,
                    "`fill` gives numbers, and an operand holds records; `apply` an expression "
                    "that reads a field first");
    }
    return (is_record_like(use->x.stored, typing->record) &&
            is_record_like(use->y.stored, typing->record)) ||
           fail(error, STATUS_MISMATCH,
                "a union passes an entry that only one side has through, so `a`, `b` and the "
                "result must all hold numbers, or records of one type");
}

/* Widens the result to hold the values that are only passed on. */
static bool hold_lone_values(const Expression *expression, const OperatorUse *use, Typing *typing,
                             Error *error) {
    ExpressionScope scope = multiply_scope(use, typing);
    Type all = common_type_of(typing->output, common_type_of(scope.x.type, scope.y.type));
    typing->narrows_uint64 = all == TYPE_INT64 && use_has_uint64(use);
    if (all == typing->output) {
        return true;
    }
    typing->input = typing->output = scope.output.type = all;
    return expression_compile(expression, &scope, &typing->own_multiply, error);
}

/* A negative fill has a uint64 read as an int64. */
static bool narrows_for_fill(const OperatorUse *use, const Function *function) {
    return (use->x.stored.type == TYPE_UINT64 && function->x.type == TYPE_INT64) ||
           (use->y.stored.type == TYPE_UINT64 && function->y.type == TYPE_INT64);
}

bool fit_function_to_union(const Expression *expression, const OperatorUse *use, Typing *typing,
                           Error *error) {
    bool has_records = typing->record || use->x.stored.record || use->y.stored.record;
    if (has_records && !check_union_of_records(use, typing, error)) {
        return false;
    }
    bool is_default = use->type.type == TYPE_AUTO;
    if (use->fill.count > 0) {
        typing->narrows_uint64 = is_default && narrows_for_fill(use, &typing->own_multiply);
        return true;
    }
    typing->is_closed = expression && close_function(expression, use, typing);
    bool passes_on = typing->is_closed || picks_operand(&typing->own_multiply);
    return has_records || !is_default || !passes_on ||
           hold_lone_values(expression, use, typing, error);
}

/* Passing one side through takes the absent one to be the identity, which suits a monoid's
 * function. It also suits one that only picks an operand, as `first` does. */
static bool function_passes_through(const Typing *typing) {
    const Function *function = &typing->own_multiply;
    Error fault = {0};
    return picks_operand(function) ||
           (typing->is_closed &&
            check_commutes_and_associates(&typing->own_monoid.plus, "", &fault));
}

bool check_union_needs_no_fill(const Typing *typing, Error *error) {
    Multiply multiply = typing->semiring.multiply;
    Gives gives = multiply_traits(multiply).gives;
    bool needs_fill = multiply_is_comparison(multiply) || gives == GIVES_RANK ||
                      gives == GIVES_QUOTIENT || multiply == MULTIPLY_BSHIFT ||
                      (gives == GIVES_OWN && !function_passes_through(typing));
    return !needs_fill ||
           fail(error, STATUS_INVALID,
                "a union with %s needs `fill`: what an absent entry of `a` and of `b` is, such as "
                "[0, 0]",
                gives == GIVES_OWN ? "this expression" : MULTIPLY_NAMES[multiply]);
}
