/* Finding entries, on the host, in what a stack of deltas makes of a matrix. */
#pragma once

#include "engine/matrix/delta.h"

/* Each delta of a stack is at least twice the size of the next. */
enum { MAX_STACKED_DELTAS = 64 };

/* For entries in ascending order. It starts with `cursors` zeroed. */
typedef struct {
    const View *base;   /* Compressed. */
    const Delta *stack; /* Or NULL. */
    uint64_t cursors[MAX_STACKED_DELTAS];
} DeltaSearch;

typedef struct {
    uint64_t slot; /* The entry's, or that of the one after where it would be. */
    bool exists;
    Scalar value;
} FoundEntry;

/* Asks the cache for the rows of some keys that are about to be searched for, so that their misses
 * overlap. The keys are numbered as in delta_search, and any past the last row are passed over. */
void delta_search_prefetch(const DeltaSearch *search, Insertions rows, const uint64_t *keys,
                           uint64_t count);

/* The row and the column are numbered as they will be once `rows` and `cols` have gone in. */
FoundEntry delta_search(DeltaSearch *search, Insertions rows, Insertions cols, uint32_t row,
                        uint32_t col);
