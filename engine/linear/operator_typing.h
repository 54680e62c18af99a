/* Binding written operators to their operands' types. With a `type` they compute as GraphBLAS does.
 * With none, types are chosen so that the answer is right, and overflow.h refuses what int64 cannot
 * hold. Nothing here allocates or reads a device. */
#pragma once

#include "engine/call/operand.h"
#include "engine/call/operator.h"

/* All that typing knows of an operand. */
typedef struct {
    ValueType stored;   /* TYPE_AUTO for one that is written in the request, or absent. */
    ScalarList numbers; /* What is written for it. */
} OperandValues;

OperandValues values_of_operand(const Operand *operand);

static inline OperandValues values_of_type(ValueType type) {
    return (OperandValues){.stored = type};
}

/* Where an operator is used. */
typedef struct {
    const char *field; /* Names the operator in messages. */
    OperandValues x;
    OperandValues y;
    ValueType type; /* The job's, or TYPE_AUTO. */
    Arguments arguments;
    int positions;   /* The READS_ flags of the positions that an expression may name. */
    bool is_union;   /* Both operands' values reach the result, whatever the operator reads. */
    ScalarList fill; /* Of a union, if it is given. */
} OperatorUse;

static inline bool use_has_uint64(const OperatorUse *use) {
    return use->x.stored.type == TYPE_UINT64 || use->y.stored.type == TYPE_UINT64;
}

/* `semiring` points into it, so a copy must not outlive the original. */
typedef struct {
    Semiring semiring; /* The written one, or one with the same meaning. */
    Type written[2];   /* What numbers written for x and for y are taken as. */
    Type input;        /* What both operands are cast to, unless the multiply is a function. */
    Type output;
    const RecordType *record; /* Of the output, borrowed. */

    bool gives_ids;      /* The values are positions, to be shown as the ids that stand there. */
    bool is_checked;     /* Its integer arithmetic may not wrap. */
    bool narrows_uint64; /* It reads a uint64 in int64, so the value has to fit. */
    bool may_round;      /* It reads integers in fp64, and their last digit matters. */

    /* An element-wise function can be applied to its own results, as `own_monoid.plus`. */
    bool is_closed;

    Function own_multiply;
    OwnMonoid own_monoid;
    Function
        own_estimate; /* The multiply with an fp64 result, if that is a function and checked. */
} Typing;

static inline ValueType typing_value_type(const Typing *typing) {
    return (ValueType){typing->output, typing->record};
}

static inline bool typing_needs_magnitudes(const Typing *typing) {
    return typing->is_checked || typing->narrows_uint64 || typing->may_round;
}

/* TYPE_AUTO stands for an operand that has no say. Two integers stay integers. */
Type common_type_of(Type a, Type b);

/* What an expression that stands for the multiply is compiled in, once `written` is known. */
ExpressionScope multiply_scope(const OperatorUse *use, const Typing *typing);

/* Each of these fails if the operators and the types do not go together. */

/* A product's. */
bool type_semiring(WrittenSemiring semiring, const OperatorUse *use, Typing *typing, Error *error);

/* An element-wise operator, `accum` or a Kronecker product's. The semiring's monoid is `any`. */
bool type_binary(WrittenBinary binary, const OperatorUse *use, Typing *typing, Error *error);

/* A sum of x's values. Cast them to `output`, and sum them by `semiring`. */
bool type_monoid(WrittenMonoid monoid, const OperatorUse *use, Typing *typing, Error *error);

/* x's values as they are, or cast to `type`. */
bool type_copy(const OperatorUse *use, Typing *typing, Error *error);

/* For an operation's `check` alone, since it tries a monoid of one's own on sample
 * values. A built-in monoid passes. */
bool check_monoid_laws(const Typing *typing, const char *field, Error *error);
