// Sorts and scans over whole arrays. They are CUB's, instantiated in one file because each takes
// seconds to compile.
#pragma once

#include "cuda/common/array.cuh"

// In place.
bool exclusive_sum(Run *run, uint32_t *values, uint64_t count);
bool exclusive_sum(Run *run, uint64_t *values, uint64_t count);

// Stable and ascending, by the keys' low `bits` bits. The arrays may end up with other buffers, so
// take their data() again afterwards.
bool sort_keys(Run *run, Array<uint64_t> &keys, int bits);
bool sort_pairs(Run *run, Array<uint32_t> &keys, Array<uint32_t> &values, int bits);
bool sort_pairs(Run *run, Array<uint32_t> &keys, Array<uint64_t> &values, int bits);
bool sort_pairs(Run *run, Array<uint64_t> &keys, Array<uint64_t> &values, int bits);
