/* `members` is a sparse vector over the vertices. */
#pragma once

#include "engine/parallel/step.h"

/* 1 for each vertex within `radius` edges of a member, and 0 for the others. */
DECLARE_STEP(surround, Run *run, Matrix *forward, Matrix *members, uint32_t radius,
             uint32_t *reached);

/* Each vertex's place among the members, or NO_INDEX. */
DECLARE_STEP(number_members, Run *run, Matrix *members, uint32_t *places);
