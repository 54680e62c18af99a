// The plan of a masked product: the mask's entries, bucketed by how their two rows are best
// intersected. It depends on the three patterns, and on whether the product is symmetric.
#pragma once

#include "cuda/common/slots.cuh"
#include "cuda/kernels/mxm/dot_items.cuh"

// Cached. Empty if the run has failed.
DotPlan dot_plan(Run *run, const Product *product);
