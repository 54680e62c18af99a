/* An expression's tokens. */
#pragma once

#include "engine/algebra/expression/syntax.h"

/* The excerpt of a text, or of a name in backquotes, has its quotes. */
typedef enum { LEXEME_END, LEXEME_NUMBER, LEXEME_NAME, LEXEME_TEXT, LEXEME_SYMBOL } LexemeKind;

typedef struct {
    LexemeKind kind;
    Excerpt excerpt;
    Scalar number; /* An int64, a uint64 past that, or an fp64. */
} Lexeme;

/* Replaces a lexeme with the next one in a text of `length` bytes. Start from a zeroed one. */
bool lexeme_advance(const Expression *expression, size_t length, Lexeme *lexeme, Error *error);
