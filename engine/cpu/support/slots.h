/* Walking a matrix's slots. */
#pragma once

#include "engine/matrix/view.h"

static inline uint64_t span_length(Span span) {
    return span.end - span.begin;
}

/* Knows which row it is in while it moves forward through the slots. */
typedef struct {
    const View *view;
    uint32_t position;
    uint32_t row;
    Span span; /* The row's slots. */
} Cursor;

/* A cursor that is in no row until it is moved. */
static inline Cursor cursor_on(const View *view) {
    Cursor cursor = {view, 0, 0, {0, 0}};
    return cursor;
}

/* To a slot that exists and is not before the cursor's row. */
static ALWAYS_INLINE void cursor_move(Cursor *cursor, uint64_t slot) {
    if (slot < cursor->span.end) {
        return;
    }
    const View *view = cursor->view;
    if (cursor->span.end == 0) {
        cursor->position = view_position_holding(view, slot);
    }
    while (view_offset(view, (uint64_t)cursor->position + 1) <= slot) {
        cursor->position++;
    }
    cursor->row = view_row_at(view, cursor->position);
    cursor->span = view_stored_row(view, cursor->position);
}

/* Of a slot in the cursor's row. */
static inline uint32_t cursor_column(const Cursor *cursor, uint64_t slot) {
    return format_is_dense(cursor->view->format) ? (uint32_t)(slot - cursor->span.begin)
                                                 : cursor->view->indices[slot];
}

/* The first stored row that begins at `slot` or later; `stored_rows` if there is none. */
static inline uint32_t first_position_from(const View *view, uint64_t slot) {
    return slot == 0 ? 0 : view_position_holding(view, slot - 1) + 1;
}

/* How many of these bytes, each 0 or 1, are set. */
static inline uint64_t count_set(const uint8_t *flags, uint64_t begin, uint64_t end) {
    uint64_t count = 0;
    for (; begin + sizeof(uint64_t) <= end; begin += sizeof(uint64_t)) {
        uint64_t eight = 0;
        memcpy(&eight, flags + begin, sizeof eight);
        count += (eight * 0x0101010101010101U) >> 56; /* The top byte gets the sum of all eight. */
    }
    for (; begin < end; begin++) {
        count += flags[begin];
    }
    return count;
}
