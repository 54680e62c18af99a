/* Choosing the best few of many entries. Ties go to the earlier slot. */
#pragma once

#include "engine/cpu/support/parts.h"
#include "engine/matrix/view.h"

/* The best entries seen so far. Once it is full it is a heap with the worst on top. */
typedef struct {
    uint64_t *keys;
    uint64_t *slots;
    uint64_t count;
} Shortlist;

/* Fills the list, which is no longer than the span has entries, with the span's best. */
void shortlist_fill(Shortlist list, const View *view, Span span, bool ascending, Pacer *pacer);

/* The same, and sets each of the span's bytes in `is_best` to whether that slot is listed. */
void shortlist_mark(Shortlist list, const View *view, Span span, bool ascending, Pacer *pacer,
                    uint8_t *is_best);
