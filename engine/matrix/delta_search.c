#include "engine/matrix/delta_search.h"

/* Where an entry is, or would be. One in a new row or column stands just before its place. */
typedef struct {
    uint32_t row;
    uint32_t col;
    bool is_new;
} EntryPlace;

static bool step_back(Insertions insertions, uint32_t *index) {
    uint32_t below = insertions_below(insertions, *index);
    bool is_new = below < insertions.count && insertions.at[below] == *index;
    *index -= below;
    return is_new;
}

static inline EntryPlace place_before(EntryPlace place, Insertions rows, Insertions cols) {
    if (rows.count == 0 && cols.count == 0) {
        return place;
    }
    bool has_new_row = step_back(rows, &place.row);
    bool has_new_col = step_back(cols, &place.col);
    return (EntryPlace){place.row, has_new_row ? 0 : place.col,
                        place.is_new || has_new_row || has_new_col};
}

static bool is_before(const Edit *edit, uint64_t key) {
    return entry_key(edit->row, edit->col) < key;
}

/* The first edit from `low` on that is not before the key. It is seldom far. */
static uint64_t gallop(const DeltaView *delta, uint64_t low, uint64_t key) {
    uint64_t high = low;
    for (uint64_t stride = 1; is_before(&delta->edits[high], key); stride *= 2) {
        low = high + 1;
        high = min_u64(high + stride, delta->count);
    }
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (is_before(&delta->edits[middle], key)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static FoundEntry find_in_base(const View *base, EntryPlace place) {
    uint32_t position = base->format == FORMAT_HYPERSPARSE
                            ? lower_bound_u32(base->row_list, 0, base->stored_rows, place.row)
                            : place.row;
    FoundEntry found = {.slot = view_offset(base, position)};
    if (position < base->stored_rows && view_row_at(base, position) == place.row) {
        uint64_t end = view_offset(base, (uint64_t)position + 1);
        found.slot = lower_bound_u32(base->indices, found.slot, end, place.col);
        found.exists = !place.is_new && found.slot < end && base->indices[found.slot] == place.col;
    }
    if (found.exists) {
        found.value = view_value(base, found.slot);
    }
    return found;
}

static uint32_t row_in_base(const DeltaSearch *search, Insertions rows, uint64_t key) {
    uint32_t row = (uint32_t)(key >> 32);
    step_back(rows, &row);
    for (const Delta *level = search->stack; level; level = level->earlier) {
        step_back(level->host.rows, &row);
    }
    return row;
}

void delta_search_prefetch(const DeltaSearch *search, Insertions rows, const uint64_t *keys,
                           uint64_t count) {
    const View *base = search->base;
    for (uint64_t i = 0; base->format == FORMAT_SPARSE && i < count; i++) {
        uint32_t row = row_in_base(search, rows, keys[i]);
        if (row < base->rows) {
            Span span = view_stored_row(base, row);
            __builtin_prefetch(base->indices + (span.begin + span.end) / 2);
        }
    }
}

FoundEntry delta_search(DeltaSearch *search, Insertions rows, Insertions cols, uint32_t row,
                        uint32_t col) {
    EntryPlace place = place_before((EntryPlace){row, col, false}, rows, cols);
    const DeltaView *deciding = NULL; /* The latest delta to have edited the entry. */
    uint64_t deciding_edit = 0;
    int64_t shift = 0;
    uint64_t *cursor = search->cursors;
    for (const Delta *level = search->stack; level; level = level->earlier, cursor++) {
        const DeltaView *delta = &level->host;
        *cursor = gallop(delta, *cursor, entry_key(place.row, place.col));
        const Edit *edit = &delta->edits[*cursor];
        if (!deciding && !place.is_new && edit->row == place.row && edit->col == place.col) {
            deciding = delta;
            deciding_edit = *cursor;
        }
        shift += edit->shift;
        place = place_before(place, delta->rows, delta->cols);
    }
    FoundEntry found = find_in_base(search->base, place);
    found.slot += (uint64_t)shift;
    if (deciding) {
        found.exists = deciding->edits[deciding_edit].has_entry;
        found.value = scalar_load(search->base->type, deciding->values, deciding_edit);
    }
    return found;
}
