// Cutting a compressed matrix's rows into pieces, and joining the sums of a long row's.
#pragma once

#include "cuda/common/slots.cuh"
#include "cuda/common/warp.cuh"
#include "cuda/kernels/pieces.cuh"

// Both are cached with the pattern, and empty if the run has failed. The first has no `order`.
Pieces pieces_of(Run *run, Matrix *matrix);
Pieces ordered_pieces_of(Run *run, Matrix *matrix);

bool join_pieces(Run *run, const Signature &signature, const Pieces &pieces, uint32_t width,
                 DenseSums partials, DenseSums sums);
