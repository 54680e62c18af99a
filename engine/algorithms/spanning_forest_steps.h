#pragma once

#include "engine/parallel/step.h"

/* Sets a flag for each entry: whether it is one of the forest's edges. Of a symmetric matrix only
 * the upper triangle counts. No weight is NaN. */
DECLARE_STEP(choose_forest, Run *run, Matrix *weights, bool maximum, bool *chosen);
