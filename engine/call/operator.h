/* Operators as a request writes them: a name, or an expression. They are parsed once and never
 * change, so any number of runs may share them. All that they point at belongs to the request.
 * engine/linear/operator_typing.h binds them to their operands' types. */
#pragma once

#include "engine/algebra/expression/expression.h"
#include "engine/algebra/unary.h"

typedef struct {
    Multiply name; /* MULTIPLY_OWN for an expression. */
    const Expression *expression;
    bool is_given;
} WrittenBinary;

typedef struct {
    Unary name; /* Unless there is an expression. */
    const Expression *expression;
    bool is_given;
} WrittenUnary;

/* A number, or a record's fields by name. */
typedef struct {
    bool is_given;
    Scalar number;
    Arguments fields; /* None for a number. */
} WrittenValue;

/* An expression, or else `min_by` or `max_by`. */
typedef struct {
    const Expression *expression;
    const char *text; /* Of that expression. */
    WrittenValue identity;
    WrittenValue terminal;

    const char *const *keys;
    size_t key_count;
    bool takes_greatest;
} WrittenOwnMonoid;

typedef struct {
    Monoid name; /* MONOID_OWN for one's own. */
    const WrittenOwnMonoid *own;
    bool is_given;
} WrittenMonoid;

typedef struct {
    WrittenMonoid monoid;
    WrittenBinary multiply;
} WrittenSemiring;

/* Any operator of two values. For a monoid of one's own, `binary` has only the name MULTIPLY_OWN.
 */
typedef struct {
    WrittenBinary binary;
    WrittenMonoid monoid;
} WrittenAccum;

static inline bool accum_is_given(WrittenAccum accum) {
    return accum.binary.is_given || accum.monoid.is_given;
}

static inline WrittenBinary binary_named(Multiply name) {
    return (WrittenBinary){.name = name};
}

/* The READS_ flags of what it reads. */
int binary_reads(WrittenBinary binary);
int unary_reads(WrittenUnary unary);

/* For messages: its name, or "an expression". */
const char *binary_title(WrittenBinary binary);
const char *monoid_title(WrittenMonoid monoid);
