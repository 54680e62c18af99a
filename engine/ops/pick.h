/* Copying a few rows of a matrix, or a few entries of a vector, in time and memory that follow what
 * is copied. The run is on the host. The copy has the shape of the whole. */
#pragma once

#include "engine/matrix/indices.h"

/* Hypersparse. Passes a NULL matrix on. Of a distributed matrix it is collective, and gives every
 * process all the rows, which may be sparse. */
Matrix *pick_rows(Run *host, Matrix *matrix, IndexSet rows);

/* Sparse. */
Matrix *pick_entries_of_vector(Run *host, Matrix *vector, IndexSet cols);
