#pragma once

#include "engine/parallel/step.h"

/* The scratch of one search, at most. */
enum { BRANDES_VERTEX_BYTES = 72 };

/* Each vertex's sum of Brandes' dependencies on the `sources`, which are on the host. A path count
 * that overflows leaves a score that is not finite. */
DECLARE_STEP(sum_dependencies, Run *run, Matrix *pattern, const uint32_t *sources, uint32_t count,
             double *scores);
