#pragma once

#include "engine/matrix/matrix.h"

/* Labels each vertex with the smallest one in its strong component. The two sparse patterns are
 * each other's transposes, and `labels` is on the run's device. */
bool label_strong_components(Run *run, Matrix *forward, Matrix *backward, uint32_t *labels);
