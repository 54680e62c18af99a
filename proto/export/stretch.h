/* A listing's entries as arrays, a stretch at a time, for the formats that are written by column.
 */
#pragma once

#include "engine/device/pool.h"
#include "proto/export/listing.h"

/* Its arrays are the listing's own where they can be, and otherwise the pool's. */
typedef struct {
    uint64_t count;
    const uint32_t *rows; /* NULL for a vector. */
    const uint32_t *cols;
    const void *values;
    const void *extras[MAX_EXTRA_COLUMNS];
} ListingStretch;

/* Moves the cursor past up to `most` entries. The listing has no `order`. */
bool cursor_next_stretch(ListingCursor *cursor, Pool *pool, uint64_t most, ListingStretch *stretch);
