#pragma once

#include "engine/parallel/step.h"

/* For each entry of `pairs`, which is compressed. `common` has the neighbours that a pair shares,
 * and no entry for none. If the pairs are `simple` itself, it has each once, below the diagonal. */
DECLARE_STEP(jaccard_coefficients, Run *run, Matrix *simple, Matrix *pairs, Matrix *common,
             double *coefficients);
