/* The linear algebra operations. They share their typing and their checks, and so one struct. */
#pragma once

#include "engine/call/operation.h"
#include "engine/ops/form.h"

#define LINEAR_LIST(X)                                                                             \
    X(OP_MXM)                                                                                      \
    X(OP_SPMV)                                                                                     \
    X(OP_EWISE) X(OP_COPY) X(OP_APPLY) X(OP_REDUCE) X(OP_EXTRACT) X(OP_ASSIGN) X(OP_KRONECKER)

extern const Operation OP_MXM, OP_SPMV, OP_EWISE, OP_COPY, OP_APPLY, OP_REDUCE, OP_EXTRACT,
    OP_ASSIGN, OP_KRONECKER;

typedef enum { SUM_NONE, SUM_ROWS, SUM_COLS, SUM_SCALAR, SUM_COUNT } SumTo;

typedef enum { MODE_INTERSECT, MODE_UNION } EwiseMode;

typedef struct {
    const Operation *operation;
    Operand a;
    Operand b; /* Also spmv's `x`. */
    Operand mask;
    WrittenSemiring semiring; /* ewise's `operator` is its multiply. */
    Arguments args;
    ValueType type;
    Reduce reduce;
    Method method;
    KeepPerRow keep;
    EwiseMode mode;
    ValuePair fill; /* What a union takes an absent entry of `a`, and of `b`, to be. */
    bool deterministic;
    bool has_chosen_rows; /* A product computes only `chosen_rows`. */
    IdList chosen_rows;

    WrittenUnary unary; /* apply's `operator`. */
    SumTo to;           /* Also ewise's `reduce`. Both sum by the semiring's monoid. */
    Operand rows;
    Operand cols;
    Operand index;

    Operand into;
    WrittenAccum accum;
    bool clear;
    bool ignores_into; /* For foresee_made alone. */
} LinearJob;

#define LINEAR_DEFAULTS(record)                                                                    \
    {                                                                                              \
        .operation = &(record), .semiring = {{.name = MONOID_PLUS}, {.name = MULTIPLY_TIMES}},     \
        .type = {                                                                                  \
            TYPE_AUTO,                                                                             \
            NULL                                                                                   \
        }                                                                                          \
    }

static inline OperationCall linear_call(LinearJob *job) {
    return (OperationCall){job->operation, job};
}

static inline bool job_is_product(const LinearJob *job) {
    return job->operation == &OP_MXM || job->operation == &OP_SPMV;
}

/* Where an array's positions meet a mask, or its diagonal a graph, the result takes their ids. */
static inline Ids *product_row_ids(const LinearJob *job) {
    Ids *own = operand_row_ids(&job->a);
    if (job->a.as == AS_DIAGONAL && !operand_is_vector(&job->b)) {
        own = named_side(own, operand_row_ids(&job->b));
    }
    return operand_is_vector(&job->mask) ? own : named_side(own, operand_row_ids(&job->mask));
}

/* Whether it reads the values of `a` or `b`, and not just its pattern. */
bool job_reads_values(const LinearJob *job, const Operand *operand);
