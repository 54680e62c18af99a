/* New items that have gone in among old ones, which keep their order. */
#pragma once

#include "engine/base/integer.h"

typedef struct {
    const uint32_t *at; /* The new items' indices, ascending. */
    uint32_t count;
} Insertions;

/* How many new items are below this index. */
PORTABLE uint32_t insertions_below(Insertions insertions, uint32_t index) {
    return (uint32_t)lower_bound_u32(insertions.at, 0, insertions.count, index);
}

/* The index that an old one has become. */
PORTABLE uint32_t insertions_renumber(Insertions insertions, uint32_t old_index) {
    uint32_t low = 0;
    for (uint32_t high = insertions.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (insertions.at[middle] - middle <= old_index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return old_index + low;
}

/* Writes where the items of both are once `later` has followed `earlier`. */
PORTABLE void insertions_join(Insertions earlier, Insertions later, uint32_t *at) {
    uint32_t taken = 0;
    for (uint32_t i = 0; i < earlier.count; i++) {
        while (taken < later.count && later.at[taken] - taken <= earlier.at[i]) {
            *at++ = later.at[taken++];
        }
        *at++ = earlier.at[i] + taken;
    }
    while (taken < later.count) {
        *at++ = later.at[taken++];
    }
}
