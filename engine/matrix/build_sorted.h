/* Entries that come in a matrix's own order, as those of a CSR file do, are kept where they are. */
#pragma once

#include "engine/matrix/build.h"

/* Whether the entries ascend by row and then by column, with no repeat and nothing to mirror. */
bool piece_is_sorted(Run *run, const BuildShape *shape, const Triples *piece);

/* The caller still frees the piece, less the arrays that the matrix has taken from it. */
Matrix *matrix_adopt_sorted(Run *run, const BuildShape *shape, Triples *piece);
