/* The operators of ring.h for C, one value at a time. */
#pragma once

#include "engine/algebra/semiring.h"
#include "engine/algebra/unary.h"

/* The operands have one type, and so has the result: a comparison gives 0 or 1. */
Scalar scalar_multiply(Multiply multiply, Scalar a, Scalar b);
Scalar scalar_combine(Monoid monoid, Scalar a, Scalar b);
Scalar scalar_apply(Unary unary, Scalar value);

/* What a sum starts from. */
Scalar scalar_identity(Monoid monoid, Type type);

/* The sum of `count` copies. */
Scalar scalar_repeat(Monoid monoid, Scalar value, uint64_t count);

/* What stands for a sum of nothing: the identity, but infinity for a float's min and max. */
Scalar scalar_empty_sum(Monoid monoid, Type type);
