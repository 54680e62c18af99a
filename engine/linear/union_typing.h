/* What a union does where only one side has an entry: it reads a fill, or passes the entry on. */
#pragma once

#include "engine/linear/operator_typing.h"

/* Ends type_binary for a function. The expression is NULL for `first` or `second` of records. */
bool fit_function_to_union(const Expression *expression, const OperatorUse *use, Typing *typing,
                           Error *error);

/* Refuses a union with no `fill` if passing one side through would be wrong. For an operation's
 * `check` alone, since it tries a function on sample values. */
bool check_union_needs_no_fill(const Typing *typing, Error *error);

/* Whether a union with no `fill` takes an absent entry as 0. */
static inline bool union_fills_zero(Multiply multiply) {
    return multiply == MULTIPLY_MINUS || multiply == MULTIPLY_RMINUS;
}
