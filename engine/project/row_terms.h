/* What the parts of the compiler of row functions share. */
#pragma once

#include "engine/algebra/expression/translator.h"
#include "engine/io/text/time.h"
#include "engine/project/row_function.h"

enum { NO_COLUMN = -1 };

typedef struct {
    int64_t seconds; /* Since 1970. */
    int64_t nanoseconds;
} Instant;

/* A node's value. A text or a time that is no column's is written out, or `is_shifted`. */
typedef struct {
    ColumnContent content;
    int column;
    Subterm value; /* A column's is as stored. A shifted time's is its whole seconds. */
    bool may_be_null;
    Subterm presence; /* If it may be. */

    Excerpt text;
    Instant instant;
    bool is_shifted;
    Subterm nanoseconds; /* Of a shifted time. */
} RowValue;

typedef struct {
    Translator translator;
    const Table *table;
    RowFunction *made;
} RowTranslator;

Subterm emit_input(RowTranslator *rows, RowInput input, Type type);

/* Of two values of one type. */
Subterm emit_binary(RowTranslator *rows, Binary binary, Subterm a, Subterm b);
Subterm emit_choice(RowTranslator *rows, Subterm condition, Subterm a, Subterm b);

/* The present node, as in any other expression. */
bool compile_plainly(RowTranslator *rows, const RowValue *operands, Subterm *term);

/* For messages, as in "the text column 'kind'". */
typedef struct {
    char text[96];
} TermTitle;
TermTitle term_title(const RowTranslator *rows, const RowValue *term);

/* These two pass over nulls. A comparison is exact, whatever the operands' types. */
bool compile_comparison(RowTranslator *rows, Binary comparison, const RowValue *operands,
                        Subterm *term);

/* A sum or a difference, of which an operand is a time. */
bool compile_time_arithmetic(RowTranslator *rows, Binary binary, const RowValue *operands,
                             RowValue *term);
