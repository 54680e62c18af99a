// What the launchers of the scan, window and tile kernels share.
#pragma once

#include "cuda/common/semiring.cuh"
#include "cuda/kernels/spmv/row_sums.cuh"

// With room for values of any type.
using Carries = Array<Partial<RecordBytes>>;

bool add_carries(Run *run, const Signature &signature, const Carries &carries, void *y);

struct StripLaunch {
    Strips strips;
    Grid grid;
};

StripLaunch cut_strips(const Run *run, uint64_t entries, size_t warp_bytes);
