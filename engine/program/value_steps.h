#pragma once

#include "engine/backend/backend.h"
#include "engine/parallel/step.h"

/* The id that each int32 position of a matrix that is not iso stands for: its item of `table`, or
 * with none, `first` more than it. */
DECLARE_STEP(spell_positions, Run *run, Matrix *positions, const int64_t *table, int64_t first,
             int64_t *ids);
