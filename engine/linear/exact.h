/* Element-wise operations and sums by a Typing, for operands that are at hand and not yet cast.
 * Where the typing says so, each fails with STATUS_OVERFLOW instead of wrapping or rounding. They
 * pass a NULL operand on, as those of ops.h do. */
#pragma once

#include "engine/linear/operator_typing.h"

/* matrix_pair_up, by type_binary's built-in multiply, which replaces the pairing's. */
Matrix *exact_pair_up(Run *run, Matrix *a, Matrix *b, Pairing pairing, const Typing *typing);

/* Whether that multiply is exact for every value of `a` with every value of `b`. */
bool check_all_pairs_exact(Run *run, Matrix *a, Matrix *b, const Typing *typing);

/* matrix_sum and matrix_sum_rows, by type_monoid's semiring. */
bool exact_sum(Run *run, Matrix *matrix, const Typing *typing, Scalar *sum);
Matrix *exact_sum_rows(Run *run, Matrix *matrix, const Typing *typing);

/* Refuses integers that the cast to the typing's type would change. */
bool check_values_survive(Run *run, Matrix *matrix, const Typing *typing);
