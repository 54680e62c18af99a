/* Bounds on integers, which rule out overflow in nearly every job, and the tests for the rest. */
#pragma once

#include "engine/linear/operator_typing.h"

/* A little under 2^63, since the bounds are rounded. */
#define SAFE_MAGNITUDE 0x1.fffp62

/* At least the greatest among a matrix's integers, and 0 if it has none. A shared matrix keeps it.
 */
bool integer_magnitude(Run *run, Matrix *matrix, uint64_t *magnitude);

uint64_t written_magnitude(ScalarList numbers);

/* Of any real type. Zero if it has no entries. */
bool greatest_magnitude(Run *run, Matrix *matrix, double *magnitude);

/* Refuses an operand of this type whose integers would change on the way to the typing's input. */
bool check_cast_is_exact(Run *run, const Typing *typing, Type type, uint64_t magnitude);

/* At most what a built-in multiply gives for operands of these magnitudes. */
double largest_term(Multiply multiply, double a, double b);

/* The same for a function that gives integers. */
double largest_result(const Function *function, double x, double y);

/* Whether so many terms of this magnitude may leave int64. */
bool sums_may_wrap(Monoid monoid, double term, double count);

/* The multiply that tells whether an arithmetic one leaves int64. */
Multiply wrap_test_of(Multiply multiply);

/* Fails with STATUS_OVERFLOW if that multiply gave a true value. */
bool check_none_wrapped(Run *run, Matrix *wrapped);

/* The same if sums differ from their estimates in fp64 by a wrap. */
bool check_sums_agree(Run *run, Matrix *estimate, Matrix *sums);

/* Fails with STATUS_OVERFLOW, saying that a value of the result does not fit. */
bool refuse_large_result(Run *run);
