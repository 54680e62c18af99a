#pragma once

#include "engine/matrix/matrix.h"

/* What FORMAT_AUTO stands for. */
Format matrix_best_format(const Matrix *matrix);

/* The form in which a graph keeps a matrix: in `format` (chosen by density if FORMAT_AUTO), iso if
 * its values are all equal, with 64-bit offsets if forced or needed, and with no empty row in a
 * row list. Components that already suit are shared with `matrix`. Forcing FORMAT_FULL on a
 * matrix with absent entries is STATUS_INVALID. It needs a run on the host. */
Matrix *matrix_settle(Run *run, Matrix *matrix, Format format, bool force_wide_offsets);
