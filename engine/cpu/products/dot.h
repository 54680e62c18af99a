/* Dot products of one row, the owner, with many others. Once the owner has been asked for often
 * enough its columns are marked in a table, and the other rows are streamed past that. */
#pragma once

#include "engine/cpu/semiring/kernels.h"

/* One thread's state. */
typedef struct {
    const View *owners; /* The first operand of `arithmetic`. */
    const View *others;
    const Arithmetic *arithmetic;

    /* A cell for each column, or NULL if there are too many columns for that to pay. */
    uint8_t *marks;
    uint32_t *places; /* Of a marked column within the owner; only if values are read. */

    Span owner;
    bool is_marked;
    uint64_t streamed; /* Entries of other rows since the owner changed. */

    /* The dot product under way. */
    uint64_t products;
    RunningSum running;
    Pairs pairs;
} Dotter;

/* A zeroed Dotter has no owner. An empty span clears the marks. */
void dotter_set_owner(Dotter *dotter, Span owner);

/* Returns whether there is a product, and if so leaves the sum in dotter->running. The caller has
 * put the two rows' numbers in dotter->pairs. */
bool dotter_multiply(Dotter *dotter, Span other);

/* How many of these indices are marked. */
static inline uint64_t count_marked(const uint8_t *marks, const uint32_t *indices, Span span) {
    uint64_t count = 0;
    uint64_t slot = span.begin;
    for (; slot + 4 <= span.end; slot += 4) {
        count += (uint64_t)(marks[indices[slot]] + marks[indices[slot + 1]] +
                            marks[indices[slot + 2]] + marks[indices[slot + 3]]);
    }
    for (; slot < span.end; slot++) {
        count += marks[indices[slot]];
    }
    return count;
}

static inline void set_marks(uint8_t *marks, const uint32_t *indices, Span span, uint8_t mark) {
    for (uint64_t slot = span.begin; slot < span.end; slot++) {
        marks[indices[slot]] = mark;
    }
}
