#pragma once

#include <stdint.h>

/* Keys, each with a payload unless `payloads` is NULL. */
typedef struct {
    uint64_t *keys;
    uint64_t *payloads;
} KeyArrays;

/* Sorts `data` by the keys' low `bits`, stably, on the calling thread. `spare` has the same shape.
 * Returns whichever of the two holds the result. */
KeyArrays radix_sort(KeyArrays data, KeyArrays spare, uint64_t count, int bits);

/* Sorts keys in that way, and moves each distinct one to the front. Returns how many there are. */
uint64_t sort_distinct_keys(uint64_t *keys, uint64_t *spare, uint64_t count, int bits);
