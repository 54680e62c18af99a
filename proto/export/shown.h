/* Which of its ids a listing's column shows, in memory that follows the fewer of the listing's
 * entries and the ids. */
#pragma once

#include "proto/export/listing.h"

/* Which of 64 ids are shown, and how many are shown before them. */
typedef struct {
    uint64_t bits;
    uint64_t before;
} ShownWord;

typedef struct {
    uint32_t id_count;
    ShownWord *words; /* If NULL, the indices are listed in ascending order. */
    uint32_t *listed;
    uint32_t listed_count;
} Shown;

/* At most what shown_find takes. */
uint64_t shown_bytes(const Listing *listing, const ListingColumn *column);

/* False if there is no memory. */
bool shown_find(const Listing *listing, const ListingColumn *column, Shown *shown);
void shown_free(Shown *shown);

/* In both, `index` may be `id_count`. The second gives that if none from `index` on is shown. */
uint64_t shown_before(const Shown *shown, uint32_t index);
uint32_t shown_from(const Shown *shown, uint32_t index);
