/* What random walks and samples share: their sources, and the edges that they choose among. */
#pragma once

#include "engine/algorithms/shared/direction.h"

/* The edges that lead on from each vertex. They are iso if all are equally likely, and
 * otherwise have finite weights above zero. Two opposite edges that may both be followed add up. */
Matrix *chances_form(Run *run, Matrix *matrix, EdgeDirection direction, bool weighted);

/* The indices of `sources` on the run's device, in the order given and with any repeats. */
Buffer *find_listed_sources(Run *run, const OperationInput *input, IdList sources, uint64_t *count);
