#include "proto/export/stretch.h"

static const void *from_item(const void *array, Type type, uint64_t first) {
    return (const char *)array + first * type_size(type);
}

static void take_selected(const ListingCursor *cursor, ListingStretch *stretch) {
    uint64_t first = 0;
    const Entries *entries = cursor_entries(cursor, &first);
    if (!entries) {
        return;
    }
    const Result *result = cursor->listing->result;
    stretch->count = min_u64(stretch->count, entries->count - first);
    stretch->rows = entries->rows + first;
    stretch->cols = entries->cols + first;
    stretch->values = from_item(entries->values, entries->type, first);
    for (int i = 0; i < result->column_count; i++) {
        stretch->extras[i] = from_item(entries->extras[i], result->columns[i].matrix->type, first);
    }
}

/* The slots of a stretch: those that are listed, or else all from the first. */
typedef struct {
    uint64_t first;
    uint64_t *listed;
    uint64_t count;
} SlotList;

static uint64_t slot_at(const SlotList *slots, uint64_t entry) {
    return slots->listed ? slots->listed[entry] : slots->first + entry;
}

static bool list_slots(Pool *pool, const View *view, SlotList *slots) {
    if (view->format != FORMAT_BITMAP) {
        return true;
    }
    slots->listed = pool_allocate(pool, slots->count, sizeof *slots->listed);
    for (uint64_t entry = 0, slot = slots->first; slots->listed && entry < slots->count; slot++) {
        slots->listed[entry] = slot;
        entry += view->bitmap[slot] != 0;
    }
    return slots->listed != NULL;
}

static const void *values_in(Pool *pool, const View *view, const SlotList *slots) {
    if (view->values && !slots->listed) {
        return from_item(view->values, view->type, slots->first);
    }
    size_t size = type_size(view->type);
    const void *from = view->values ? view->values : &view->iso_value.as;
    void *values = pool_allocate(pool, slots->count, size);
    for (uint64_t entry = 0; values && entry < slots->count; entry++) {
        value_copy(values, entry, from, view->values ? slots->listed[entry] : 0, size);
    }
    return values;
}

static const uint32_t *cols_in(Pool *pool, const View *view, const SlotList *slots) {
    if (!format_is_dense(view->format)) {
        return view->indices + slots->first;
    }
    uint32_t *cols = pool_allocate(pool, slots->count, sizeof *cols);
    if (cols && !slots->listed && view->rows == 1) {
        const uint32_t first = (uint32_t)slots->first;
        const uint32_t count = (uint32_t)slots->count;
#pragma omp simd
        for (uint32_t entry = 0; entry < count; entry++) {
            cols[entry] = first + entry;
        }
        return cols;
    }
    for (uint64_t entry = 0; cols && entry < slots->count; entry++) {
        cols[entry] = view_column(view, slot_at(slots, entry));
    }
    return cols;
}

static const uint32_t *rows_in(Pool *pool, ListingCursor *cursor, const SlotList *slots) {
    const View *view = &cursor->listing->view;
    uint32_t *rows = pool_allocate(pool, slots->count, sizeof *rows);
    for (uint64_t entry = 0; rows && entry < slots->count; entry++) {
        while (view_offset(view, (uint64_t)cursor->position + 1) <= slot_at(slots, entry)) {
            cursor->position++;
        }
        rows[entry] = view_row_at(view, cursor->position);
    }
    return rows;
}

static void take_from_view(ListingCursor *cursor, Pool *pool, ListingStretch *stretch) {
    const Listing *listing = cursor->listing;
    SlotList slots = {.first = cursor->slot, .count = stretch->count};
    if (!list_slots(pool, &listing->view, &slots)) {
        return;
    }
    stretch->rows = graph_is_vector(listing->result->whole) ? NULL : rows_in(pool, cursor, &slots);
    stretch->cols = cols_in(pool, &listing->view, &slots);
    stretch->values = values_in(pool, &listing->view, &slots);
    for (int i = 0; i < listing->result->column_count; i++) {
        stretch->extras[i] = values_in(pool, &listing->extras[i], &slots);
    }
    cursor->slot = slot_at(&slots, slots.count - 1) + 1;
}

bool cursor_next_stretch(ListingCursor *cursor, Pool *pool, uint64_t most,
                         ListingStretch *stretch) {
    *stretch = (ListingStretch){.count = min_u64(most, cursor->listing->count - cursor->visited)};
    if (stretch->count > 0 && (cursor->listing->selected || cursor->listing->pages)) {
        take_selected(cursor, stretch);
    } else if (stretch->count > 0) {
        take_from_view(cursor, pool, stretch);
    }
    cursor->visited += stretch->count;
    return !failed(&pool->run->error);
}
