#pragma once

#include "engine/matrix/matrix.h"

/* Labels each vertex with the smallest one in its strong component. The two sparse patterns are
 * each other's transposes, and `labels` is on the run's device. The work is that first share of the
 * job's. */
bool label_strong_components(Run *run, Matrix *forward, Matrix *backward, uint32_t *labels,
                             double progress_share);
