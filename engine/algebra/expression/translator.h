/* The compiler's parts, for one that adds values of its own to the language. */
#pragma once

#include "engine/algebra/expression/promotion.h"
#include "engine/algebra/expression/syntax.h"

/* A node's value. */
typedef struct {
    int place; /* Of its instruction. */
    TermType typing;
    const RecordType *record;
    uint32_t fields_set; /* In a record literal: a bit for each field so far. */
} Subterm;

typedef struct {
    const Expression *expression;
    const ExpressionScope *scope;
    Function *function;
    Error *error;
    Type chosen;            /* The job's number type, or TYPE_AUTO. */
    Type usual;             /* That, or the default type of the operands that are read, or bool. */
    const SyntaxNode *node; /* The one being compiled. */
    bool is_too_long;
    Subterm inputs[INPUT_COUNT]; /* Those in the function's `reads`. */
    const Argument *arguments[MAX_FUNCTION_ARGUMENTS];
} Translator;

/* Its `usual` is as if no operand were read. With no expression, it can only emit. */
Translator translator_begin(const Expression *expression, const ExpressionScope *scope,
                            Function *function, Error *error);

/* Compiles `node`, whose children are places in `terms`. */
bool compile_node(Translator *translator, const Subterm *terms, Subterm *term);

/* Fails, with the node's text before the complaint. */
bool refuse_node(const Translator *translator, const char *complaint);

/* Where there is no room for an instruction, these set `is_too_long`. */
Subterm emit_term(Translator *translator, Opcode opcode, int detail, TermType typing,
                  const Subterm *operands);
Subterm emit_scalar(Translator *translator, Scalar value);
Subterm cast_term(Translator *translator, Subterm term, TermType typing);

/* The type of the result, if the scope asks for none. */
Type natural_output(const Translator *translator, TermType result);

static inline TermType typed(Type type) {
    return (TermType){.type = type};
}
