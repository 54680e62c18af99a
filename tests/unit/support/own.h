/* Operators of one's own, for tests of the kernels that run them. */
#pragma once

#include "engine/algebra/expression/expression.h"
#include "tests/unit/support/table.h"

/* With every input offered. It must compile. */
Function own_function(const char *text, ValueType x, ValueType y, ValueType output);

/* One with an own multiply, an own monoid or both, whose sums come out the same in any order. It
 * lasts until the next call. */
Semiring random_own_semiring(Random *random, Type type);

/* The same for a monoid alone, over values of that type. */
Semiring random_own_monoid(Random *random, Type type);
