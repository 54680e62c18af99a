#pragma once

#include "engine/parallel/step.h"

/* Of a symmetric, loop-free pattern. */
DECLARE_STEP(core_numbers, Run *run, Matrix *simple, int32_t *cores);
