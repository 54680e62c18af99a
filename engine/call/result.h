/* What an operation gives back: a vector or a matrix with named columns, and named scalars. */
#pragma once

#include "engine/backend/backend.h"
#include "engine/graph/graph.h"

/* X(constant, name) */
#define OUTPUT_KIND_LIST(X)                                                                        \
    X(OUTPUT_FLAG, "flag")                                                                         \
    X(OUTPUT_INTEGER, "integer")                                                                   \
    X(OUTPUT_NUMBER, "number")                                                                     \
    X(OUTPUT_NUMBER_COLUMN, "number_column")                                                       \
    X(OUTPUT_VERTEX_COLUMN, "vertex_column") /* int32 indices into the result's col_ids */         \
    X(OUTPUT_VERTEX_LIST, "vertex_list")

#define OUTPUT_KIND_CONSTANT(constant, name) constant,
typedef enum { OUTPUT_KIND_LIST(OUTPUT_KIND_CONSTANT) } OutputKind;
#undef OUTPUT_KIND_CONSTANT

/* A member of `result` beside `values`, as an operation's record declares it. */
typedef struct {
    const char *name;
    OutputKind kind;
    const char *help;
    const char *heading; /* A column's name in an export, which is singular. */
} Output;

enum { MAX_RESULT_SCALARS = 8 };

typedef struct {
    const char *name; /* A string literal. */
    Scalar value;
} NamedScalar;

typedef struct {
    const Output *output;
    Matrix *matrix; /* Shared, with the format and the pattern of `whole`. */
} NamedColumn;

/* Vertices in an order of their own, such as a path. */
typedef struct {
    const char *name;  /* NULL if the result has no list. */
    uint32_t *indices; /* Into the col_ids of `whole`, from memory_allocate. */
    uint64_t count;
} NamedList;

typedef struct {
    const char *step;
    uint64_t iterations; /* In all the times that the loop ran. */
    bool converged;      /* `until` ended it each time. */
} LoopAccount;

/* What a program says beside its result. The arrays are from memory_allocate, and NULL for any
 * other operation. Their names last only as long as the request. */
typedef struct {
    LoopAccount *loops;
    int loop_count;
    NamedScalar *report;
    int report_count;
    bool is_directed; /* As its steps' `annotate` would have it stored. */
    bool has_two_sides;
} ProgramAccount;

enum { MAX_RESULT_WARNINGS = 8 };

typedef struct {
    char text[256];
} Warning;

typedef struct {
    /* The entries with their `values`, or NULL. It stays where it was computed; reading it from a
     * run on the host brings it over. */
    Graph *whole;
    NamedColumn columns[MAX_EXTRA_COLUMNS];
    int column_count;
    NamedScalar scalars[MAX_RESULT_SCALARS];
    int scalar_count;
    NamedList list;
    ProgramAccount program;
    Warning *warnings; /* From memory_allocate. */
    int warning_count;
} Result;

void result_add_scalar(Result *result, const char *name, Scalar value);

/* Adds a sentence for the reply, unless the result has it already, or has no room. */
bool result_warn(Run *run, Result *result, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Retains the matrix, and returns false for a NULL one. */
bool result_add_column(Run *run, Result *result, const Output *output, Matrix *matrix);

/* A result with no `whole` is exported as its first scalar. */
static inline Scalar result_number(const Result *result) {
    return result->scalars[0].value;
}

uint64_t result_bytes(const Result *result);

/* Also takes a zeroed or half-filled result. */
void result_free(Result *result);
