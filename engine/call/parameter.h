/* The parameters of an operation: one row each, which says where in the operation's own struct the
 * value goes. */
#pragma once

#include <stddef.h>

#include "engine/call/columns.h"
#include "engine/call/operand.h"
#include "engine/call/operator.h"

/* X(constant, name). Each comment gives the member's type, and what it holds if the parameter has
 * no default and the request leaves it out. */
#define PARAMETER_KIND_LIST(X)                                                                     \
    X(PARAMETER_FLAG, "flag")                 /* bool; false */                                    \
    X(PARAMETER_INTEGER, "integer")           /* int64_t; NOT_GIVEN */                             \
    X(PARAMETER_INTEGERS, "integers")         /* IntegerList; NULL items */                        \
    X(PARAMETER_REAL, "real")                 /* double; NaN */                                    \
    X(PARAMETER_CHOICE, "choice")             /* An enum: a position in `choices`; 0 */            \
    X(PARAMETER_TYPE, "type")                 /* Type, which `choices` may narrow; TYPE_AUTO */    \
    X(PARAMETER_VALUE_TYPE, "value_type")     /* ValueType, which may be a record; TYPE_AUTO */    \
    X(PARAMETER_OPERATOR, "operator")         /* WrittenBinary; as `initial` has it */             \
    X(PARAMETER_UNARY, "unary")               /* WrittenUnary; the same */                         \
    X(PARAMETER_MONOID, "monoid")             /* WrittenMonoid; the same */                        \
    X(PARAMETER_ACCUM, "accum")               /* WrittenAccum; not given */                        \
    X(PARAMETER_SEMIRING, "semiring")         /* WrittenSemiring; the same */                      \
    X(PARAMETER_ARGUMENTS, "arguments")       /* Arguments; none */                                \
    X(PARAMETER_KEEP, "keep")                 /* KeepPerRow, in the job's `order`; all */          \
    X(PARAMETER_VALUE_PAIR, "value_pair")     /* ValuePair */                                      \
    X(PARAMETER_VERTEX, "vertex")             /* OptionalId */                                     \
    X(PARAMETER_VERTICES, "vertices")         /* IdList; NULL items */                             \
    X(PARAMETER_VERTEX_PAIRS, "vertex_pairs") /* The same, with two ids for each pair */           \
    X(PARAMETER_COLUMN, "column")             /* RowFormula, with no expression; NULL text */      \
    X(PARAMETER_COLUMNS, "columns")           /* ListedColumns; NULL items */                      \
    X(PARAMETER_ROW_FORMULA, "row_formula")   /* RowFormula; NULL text */                          \
    /* The rest are an Operand; OPERAND_NONE. A graph's rows and columns are the same vertices. */ \
    X(PARAMETER_GRAPH, "graph")                                                                    \
    X(PARAMETER_MATRIX, "matrix")                                                                  \
    X(PARAMETER_VECTOR, "vector")                                                                  \
    X(PARAMETER_MATRIX_OR_VECTOR, "matrix_or_vector")                                              \
    X(PARAMETER_TABLE, "table")                                                                    \
    X(PARAMETER_VERTEX_SOURCE, "vertex_source") /* A name. Only its ids are read */                \
    X(PARAMETER_MATRIX_MASK, "matrix_mask")                                                        \
    X(PARAMETER_VECTOR_MASK, "vector_mask")                                                        \
    X(PARAMETER_MASK, "mask")                                                                      \
    X(PARAMETER_MEMBERS, "members") /* A list of ids, or a vector's entries */

#define PARAMETER_KIND_CONSTANT(constant, name) constant,
typedef enum { PARAMETER_KIND_LIST(PARAMETER_KIND_CONSTANT) PARAMETER_KIND_COUNT } ParameterKind;
#undef PARAMETER_KIND_CONSTANT

typedef struct {
    bool is_given;
    Id id;
} OptionalId;

typedef struct {
    bool is_given;
    Scalar items[2];
} ValuePair;

typedef struct {
    int64_t *items;
    size_t count;
} IntegerList;

typedef struct {
    bool is_set;
    double number;
} OptionalNumber;

/* A question about the operation's own struct. */
typedef bool ParameterTest(const void *parameters);

ParameterTest always;

typedef struct {
    const char *name;
    ParameterKind kind;
    size_t offset;
    const char *help;

    OptionalNumber by_default;
    OptionalNumber at_least;
    OptionalNumber below;
    const char *const *choices; /* A NULL one cannot be chosen. */
    int choice_count;

    bool required;
    bool has_no_default;       /* Of an operator: its `is_given` decides whether it applies. */
    bool implied_by_selection; /* A flag that `top` or `vertices` sets. */
    bool may_be_bipartite;     /* Of a graph: its rows and columns need not be the same vertices. */
    bool passes_values_on;     /* Of a graph whose values are read, but not as weights. */
    ParameterTest *reads_values; /* Of an operand other than a mask. NULL reads the pattern. */

    bool positional;     /* Clients take it without its name, as they do a required one. */
    const char *example; /* JSON, with which a form starts. */
} Parameter;

/* The row for a member of that name. The help comes next, and then any other fields. */
#define PARAMETER(type, member, kind, ...)                                                         \
    { #member, kind, offsetof(type, member), .help = __VA_ARGS__ }

#define DEFAULT(number) .by_default = {true, (number)}
#define AT_LEAST(number) .at_least = {true, (number)}
#define BELOW(number) .below = {true, (number)}
#define CHOICES(names) .choices = (names), .choice_count = COUNT_OF(names)

static inline bool parameter_is_operand(const Parameter *parameter) {
    return parameter->kind >= PARAMETER_GRAPH;
}

static inline bool parameter_is_mask(const Parameter *parameter) {
    return parameter->kind >= PARAMETER_MATRIX_MASK;
}
