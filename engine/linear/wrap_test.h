/* Finding where an expression's 64-bit integers wrap, for a program's `checked` step. */
#pragma once

#include "engine/algebra/function.h"
#include "engine/ops/ops.h"

/* Whether it adds, subtracts, multiplies, negates or shifts left such integers. */
bool function_may_wrap(const Function *function);

/* Of a function that may wrap. The test has the same operands, and is true where it does. */
bool function_wrap_test(const Function *function, Function *test, Error *error);

bool refuse_wrapping(Error *error);

/* Fails if any of a test's verdicts is true, or if they are NULL. */
bool check_no_verdict(Run *run, Matrix *verdicts);
