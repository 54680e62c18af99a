/* The side of an SpMV row that follows patterns alone, and so is the same for every type. */
#pragma once

#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/slots.h"

/* Each address is NULL where the format has no such component. */
typedef struct {
    const uint32_t *indices;
    const uint8_t *a_bitmap;
    const uint8_t *x_bitmap;
    uint64_t first_slot; /* Of the whole row. */
    Span slots;          /* Those to read: none if the mask leaves the row out. */
} PullRow;

SPECIALISED PullRow pull_start(const Pull *pull) {
    return (PullRow){pull->a->indices, pull->a->bitmap, pull->x->bitmap, 0, {0, 0}};
}

SPECIALISED void pull_select(PullRow *row, const Pull *pull, const View *a, uint64_t index) {
    Span whole = view_stored_row(a, (uint32_t)index);
    row->first_slot = whole.begin;
    row->slots.begin = max_u64(whole.begin, pull->slots.begin);
    row->slots.end = min_u64(whole.end, pull->slots.end);
    if (pull->mask && view_present(pull->mask, index) == pull->complement) {
        row->slots.end = row->slots.begin;
    }
}

SPECIALISED uint64_t pull_column(const PullRow *row, uint64_t slot) {
    return row->indices ? row->indices[slot] : slot - row->first_slot;
}

/* Whether both A and x have their entry. */
SPECIALISED bool pull_meets(const PullRow *row, uint64_t slot, uint64_t col) {
    return (!row->a_bitmap || row->a_bitmap[slot]) && (!row->x_bitmap || row->x_bitmap[col]);
}

/* The row's products, counted no further than one if that is enough. */
SPECIALISED uint64_t pull_count(const PullRow *row, bool one_is_enough) {
    if (!row->a_bitmap && !row->x_bitmap) {
        return one_is_enough ? min_u64(span_length(row->slots), 1) : span_length(row->slots);
    }
    uint64_t count = 0;
    for (uint64_t slot = row->slots.begin; slot < row->slots.end; slot++) {
        count += pull_meets(row, slot, pull_column(row, slot));
        if (one_is_enough && count > 0) {
            break;
        }
    }
    return count;
}
