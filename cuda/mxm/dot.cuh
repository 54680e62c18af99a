// The launchers of the masked product's kernels.
#pragma once

#include "cuda/common/semiring.cuh"
#include "cuda/kernels/mxm/dot.cuh"
#include "cuda/mxm/dot_plan.cuh"

// Each queues one slice of its buckets.
void queue_shared_rows(Run *run, const DotJob &job, Slice slice);
void queue_hashed_rows(Run *run, const DotJob &job, Slice slice);
void queue_row_pairs(Run *run, const DotJob &job, Slice slice);
