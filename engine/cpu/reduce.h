#pragma once

#include "engine/algebra/semiring.h"
#include "engine/matrix/matrix.h"

/* The sum of a matrix's entries as a 1 x 1 matrix, which is empty if the matrix is. */
Matrix *reduce_to_matrix(Run *run, Matrix *matrix, Monoid monoid);
