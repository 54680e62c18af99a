/* An expression over a table's rows, compiled to the code of any other. Nulls, text and times have
 * no instructions of their own: they become inputs, and arithmetic on those. */
#pragma once

#include "engine/algebra/expression/syntax.h"
#include "engine/call/columns.h"

typedef enum {
    ROW_INPUT_NUMBER,   /* The row's, from 0. */
    ROW_INPUT_VALUE,    /* The column's, as stored. */
    ROW_INPUT_PRESENCE, /* Whether that is not null. */
    ROW_INPUT_RANK,     /* Of the column's text, among all the texts of it and of `other`. */
    /* Where `text` lies in the column's dictionary: at an index, or halfway between two. */
    ROW_INPUT_PLACE,
} RowInputKind;

typedef struct {
    RowInputKind kind;
    int column;
    int other;
    Excerpt text;
} RowInput;

/* On a GPU each thread has its own registers, in memory that no budget counts. */
enum { MAX_ROW_INPUTS = UINT8_MAX + 1, MAX_ROW_REGISTERS = 64 };

typedef struct {
    Function function; /* An OPCODE_INPUT's `detail` is a place in `inputs`. */
    const Expression *expression;
    RowInput inputs[MAX_ROW_INPUTS];
    int input_count;
} RowFunction;

typedef enum {
    ASK_TRUTH,    /* A bool, which is false for a null. */
    ASK_VALUE,    /* A number, which is arbitrary for a null. */
    ASK_PRESENCE, /* Whether that number is not null. */
} RowQuestion;

typedef struct {
    const Table *table;
    Arguments arguments;
    Type type; /* What columns of numbers are computed in, or TYPE_AUTO. */
} RowScope;

/* `field` names the formula in messages. */
bool row_compile(const RowFormula *formula, const char *field, const RowScope *scope,
                 RowQuestion question, RowFunction *row_function, Error *error);

/* The function that gives one input. */
void row_function_of_input(RowInput input, Type type, RowFunction *row_function);

/* Whether it is known to hold for every row. */
bool row_function_is_true(const RowFunction *row_function);

bool column_has_nulls(const Table *table, int column);

/* Adds the columns that it names. */
void formula_mark_columns(const RowFormula *formula, const Table *table, ColumnSet *columns);
