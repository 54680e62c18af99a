// For a row whose labels and weights one thread holds in registers.
#pragma once

#include <stdint.h>

// The weight of entry `first`, and of the later ones with its label. The first entry of each label
// thus has that label's whole weight.
template <int COUNT, class Weight>
__device__ Weight weight_from(int first, const uint32_t (&labels)[COUNT],
                              const Weight (&weights)[COUNT]) {
    Weight sum = 0;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        sum += i >= first && labels[i] == labels[first] ? weights[i] : 0;
    }
    return sum;
}
