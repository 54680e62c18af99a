#include "proto/export/shown.h"

#include <stdlib.h>

#include "engine/matrix/indices.h"

static uint64_t word_count(const Ids *ids) {
    return ids->count / 64 + 1;
}

static bool is_listed(const Listing *listing, const ListingColumn *column) {
    return listing->count < word_count(column->ids);
}

uint64_t shown_bytes(const Listing *listing, const ListingColumn *column) {
    /* Sorting takes as much again. */
    return is_listed(listing, column) ? 2 * listing->count * sizeof(uint32_t)
                                      : word_count(column->ids) * sizeof(ShownWord);
}

static bool list_indices(const Listing *listing, const ListingColumn *column, Shown *shown) {
    shown->listed = calloc(listing->count + 1, sizeof *shown->listed);
    if (!shown->listed) {
        return false;
    }
    size_t count = 0;
    for (ListingCursor cursor = listing_cursor(listing); cursor_next(&cursor);) {
        shown->listed[count] = cursor_index(&cursor, column);
        count += shown->listed[count] != NO_INDEX;
    }
    shown->listed_count = sort_distinct(shown->listed, count);
    return true;
}

static bool mark_indices(const Listing *listing, const ListingColumn *column, Shown *shown) {
    uint64_t count = word_count(column->ids);
    ShownWord *words = shown->words = calloc(count, sizeof *words);
    if (!words) {
        return false;
    }
    for (ListingCursor cursor = listing_cursor(listing); cursor_next(&cursor);) {
        uint32_t index = cursor_index(&cursor, column);
        if (index != NO_INDEX) {
            words[index / 64].bits |= (uint64_t)1 << index % 64;
        }
    }
    for (uint64_t i = 1; i < count; i++) {
        words[i].before = words[i - 1].before + __builtin_popcountll(words[i - 1].bits);
    }
    return true;
}

bool shown_find(const Listing *listing, const ListingColumn *column, Shown *shown) {
    *shown = (Shown){.id_count = column->ids->count};
    return (is_listed(listing, column) ? list_indices : mark_indices)(listing, column, shown);
}

void shown_free(Shown *shown) {
    free(shown->words);
    free(shown->listed);
}

uint64_t shown_before(const Shown *shown, uint32_t index) {
    if (!shown->words) {
        return lower_bound_u32(shown->listed, 0, shown->listed_count, index);
    }
    ShownWord word = shown->words[index / 64];
    uint64_t lower = ((uint64_t)1 << index % 64) - 1;
    return word.before + __builtin_popcountll(word.bits & lower);
}

uint32_t shown_from(const Shown *shown, uint32_t index) {
    if (!shown->words) {
        uint64_t position = shown_before(shown, index);
        return position < shown->listed_count ? shown->listed[position] : shown->id_count;
    }
    while (index < shown->id_count && !(shown->words[index / 64].bits >> index % 64 & 1)) {
        index++;
    }
    return index;
}
