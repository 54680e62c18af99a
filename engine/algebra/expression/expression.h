/* Operators of one's own. Text is parsed once, and compiled to a Function whenever its operands'
 * types are known, which takes a microsecond or so. Nothing here allocates. */
#pragma once

#include "engine/algebra/function.h"
#include "engine/base/error.h"

enum { MAX_EXPRESSION_BYTES = 4096, MAX_EXPRESSION_NODES = 256, MAX_EXPRESSION_DEPTH = 32 };

/* Of a text, and of a column's name. */
#define EXPRESSION_QUOTES "'`"

/* A syntax tree, which borrows its text. */
typedef struct Expression Expression;

/* The bytes that the caller must give for one. */
size_t expression_size(void);

/* Here and in expression_compile a fault is STATUS_BAD_EXPRESSION. Its message starts with `field`,
 * which must outlive the expression, and gives the column. */
bool expression_parse(const char *text, size_t length, const char *field, Expression *expression,
                      Error *error);

/* The READS_ flags of the names that it uses. */
int expression_reads(const Expression *expression);

/* A job's `args`, and in a program "$rr", "count($v)" and "changed($v)". */
typedef struct {
    const char *name;
    Scalar value;
    bool is_typed; /* Its type has a say. Otherwise it counts as a number that is written out. */
} Argument;

typedef struct {
    const Argument *items;
    size_t count;
} Arguments;

/* What an expression may name, and what it must give. */
typedef struct {
    int offers;  /* The READS_ flags of the names that have a meaning here. */
    ValueType x; /* As stored. The function says what each is to be cast to. */
    ValueType y;
    Arguments arguments;
    Type type;        /* What it computes in: the job's `type`, or TYPE_AUTO. */
    ValueType output; /* What its result is cast to, or TYPE_AUTO. Needed to give a record. */
} ExpressionScope;

bool expression_compile(const Expression *expression, const ExpressionScope *scope,
                        Function *function, Error *error);

/* One value, on the host. The operands have the function's types, and `at` is i, k and j. */
Scalar function_evaluate(const Function *function, Scalar x, Scalar y, const uint32_t at[3]);

/* Prints the body of `Output f(X x, Y y, Position at, const RecordBytes *arguments)` as snprintf
 * does: C++ over functions.h, in which no name is the client's. Equal code gives equal text.
 * `arguments` holds the `as` of each of the function's. */
size_t function_print(const Function *function, char *text, size_t capacity);
