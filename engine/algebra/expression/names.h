/* What an expression's names stand for. Every name that `let` does not bind is looked up here. */
#pragma once

#include "engine/algebra/expression/syntax.h"

typedef struct {
    const Argument *argument; /* NULL for an input. */
    FunctionInput input;
} Meaning;

/* Both are for a NODE_NAME. The first gives NULL if no argument has the name. */
const Argument *argument_named(const Expression *expression, const SyntaxNode *node,
                               Arguments arguments);
bool name_look_up(const Expression *expression, const SyntaxNode *node,
                  const ExpressionScope *scope, Meaning *meaning, Error *error);
