/* Making an OwnMonoid of one that a request wrote. */
#pragma once

#include "engine/linear/operator_typing.h"

/* For terms of this type. The monoid's own type may differ: `x || y` makes them bool, and a float
 * function makes integers fp64. */
bool bind_own_monoid(const WrittenOwnMonoid *written, const OperatorUse *use, ValueType terms,
                     OwnMonoid *monoid, Error *error);

/* expression_parse and expression_compile, for text that the engine wrote. */
bool compile_text(const char *text, const char *field, const ExpressionScope *scope,
                  Function *function, Error *error);

/* The scope of an expression in this use, whose result keeps its own type. */
ExpressionScope scope_of_use(const OperatorUse *use, int offers, ValueType x, ValueType y);
