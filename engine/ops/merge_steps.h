/* Each writes one component of the matrix that a single delta makes, from the same component of the
 * old one. They take any shape. The offsets are a sparse matrix's; old values are NULL if iso. */
#pragma once

#include "engine/matrix/delta.h"
#include "engine/parallel/step.h"

DECLARE_STEP(merge_offsets, Run *run, const DeltaView *delta, const void *old, bool wide,
             void *offsets);
DECLARE_STEP(merge_indices, Run *run, const DeltaView *delta, const uint32_t *old,
             uint32_t *indices);
DECLARE_STEP(merge_values, Run *run, const DeltaView *delta, const void *old, void *values);
