/* A product with a vertex that has no edges lacks that whole row, and is a bitmap for that alone.
 */
#pragma once

#include "engine/matrix/matrix.h"

/* If each row of the bitmap B is whole or empty: the entries of the sparse A that meet a whole one,
 * for which B is as good as full. Otherwise NULL, as on a failure. */
Matrix *entries_on_whole_rows(Run *run, Matrix *a, Matrix *b);
