/* How a set keeps its ids. Only for ids*.c: a set that has grown has no arrays of its own, so all
 * other code goes through ids_get or ids_open_arrays. */
#pragma once

#include "engine/graph/ids.h"

typedef struct IdStore {
    /* A flat set, unless it is a range. */
    int64_t *integers;
    uint64_t *text_offsets;
    char *text;
    /* Or else two flat sets, with the indices of the second in the whole. */
    Ids *base;
    Ids *added;
    uint32_t *added_at;
    uint64_t copied; /* How many added ids this set and its forerunners have had in all. */
} IdStore;

/* With an empty store. */
Ids *ids_create(Run *run, IdsKind kind, uint32_t count);
