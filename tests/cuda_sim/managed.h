/* What the rest of the stand-in asks about managed memory, and about each card's total. */
#pragma once

#include <cuda_runtime.h>

namespace sim {

/* False if the address is not managed. */
bool free_managed(void *memory);

/* False if the address is not managed. Dies if the current card lacks its pages. */
bool check_managed_read(const void *memory, size_t bytes, const char *what);

/* Prefetches take effect when their stream is waited for. */
void complete_prefetches(cudaStream_t stream);

/* Counts bytes on to a card or off it. Dies if that is more than CUDA_SIM_BUDGET. */
void occupy(int device, ptrdiff_t bytes);

} // namespace sim
