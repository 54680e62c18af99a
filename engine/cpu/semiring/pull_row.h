/* The side of an SpMV row that follows patterns alone, and so is the same for every type. */
#pragma once

#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/slots.h"

/* The hardware's prefetcher falls behind on A's streams while x is being read at random. */
enum { SLOTS_READ_AHEAD = 256 };

/* What a loop may take for granted. A row has few entries, so each test saved is felt. */
typedef enum {
    PULL_ANY,
    PULL_SPARSE, /* A is sparse. */
    PULL_PLAIN,  /* Also: 32-bit offsets, x full, no mask, whole rows, and no iso value read. */
} PullForm;

static inline PullForm pull_form(const Arithmetic *arithmetic, const Pull *pull) {
    const View *a = pull->a;
    if (a->format != FORMAT_SPARSE) {
        return PULL_ANY;
    }
    Multiply multiply = arithmetic->signature.semiring.multiply;
    bool reads_iso = (!a->values && multiply != MULTIPLY_SECOND) ||
                     (!pull->x->values && multiply != MULTIPLY_FIRST);
    bool whole_rows = pull->slots.begin <= view_offset(a, pull->rows.begin) &&
                      pull->slots.end >= view_offset(a, pull->rows.end);
    bool is_plain = !a->wide_offsets && !pull->x->bitmap && !pull->mask && whole_rows && !reads_iso;
    return is_plain ? PULL_PLAIN : PULL_SPARSE;
}

/* A copy of what the loops read, which the compiler can keep in registers. */
typedef struct {
    PullForm form;
    View a;
    const uint32_t *indices;
    const uint8_t *a_bitmap;
    const uint8_t *x_bitmap;
    const Pull *pull;
    uint64_t first_row;

    uint32_t index;      /* Of the selected row, */
    uint64_t first_slot; /* and where it begins. */
    Span slots;          /* Those of its slots to read: none if the mask leaves it out. */
} PullRow;

static ALWAYS_INLINE PullRow pull_start(const Pull *pull, PullForm form) {
    PullRow row = {form, *pull->a, pull->a->indices, NULL, NULL, pull, pull->rows.begin, 0,
                   0,    {0, 0}};
    row.a.format = form == PULL_ANY ? row.a.format : FORMAT_SPARSE;
    row.a.wide_offsets = form != PULL_PLAIN && row.a.wide_offsets;
    row.a_bitmap = form == PULL_ANY ? row.a.bitmap : NULL;
    row.x_bitmap = form == PULL_PLAIN ? NULL : pull->x->bitmap;
    return row;
}

/* `number` counts from the first of the pull's rows. */
static ALWAYS_INLINE void pull_select(PullRow *row, uint64_t number) {
    const Pull *pull = row->pull;
    uint64_t index = row->first_row + number;
    row->index = (uint32_t)index;
    row->slots.begin = view_offset(&row->a, index);
    row->slots.end = view_offset(&row->a, index + 1);
    row->first_slot = row->slots.begin;
    if (row->form == PULL_PLAIN) {
        return;
    }
    row->slots.begin = max_u64(row->slots.begin, pull->slots.begin);
    row->slots.end = min_u64(row->slots.end, pull->slots.end);
    if (row->slots.end < row->slots.begin ||
        (pull->mask && view_present(pull->mask, index) == pull->complement)) {
        row->slots.end = row->slots.begin;
    }
}

static ALWAYS_INLINE uint64_t pull_column(const PullRow *row, uint64_t slot) {
    return row->a.format == FORMAT_SPARSE ? row->indices[slot] : slot - row->first_slot;
}

/* Whether both A and x have their entry. */
static ALWAYS_INLINE bool pull_meets(const PullRow *row, uint64_t slot, uint64_t col) {
    return (!row->a_bitmap || row->a_bitmap[slot]) && (!row->x_bitmap || row->x_bitmap[col]);
}

/* The row's products, counted no further than one if that is enough. */
static ALWAYS_INLINE uint64_t pull_count(const PullRow *row, bool one_is_enough) {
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
