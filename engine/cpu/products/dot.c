/* Each method finds matching slots a batch at a time, with no branch on whether a slot matches,
 * and then has the batch multiplied. */
#include "engine/cpu/products/dot.h"

#include "engine/cpu/support/slots.h"

/* For the less usual methods, so that the usual one has fewer registers to save. */
#define OUT_OF_LINE static __attribute__((noinline))

enum {
    /* A sum that can stop early looks at this many slots at a time. */
    SHORT_BATCH = 16,
    /* Searching beats reading a row that is this many times as long as the other. */
    LOPSIDED_FOR_MERGE = 8,
    LOPSIDED_FOR_MARKS = 64,
    /* Marking an entry costs about this part of finding one without marks. */
    MARKS_PER_SEARCH = 8,
    TRIM_FROM = 32,
};

static uint32_t batch_size(const Arithmetic *arithmetic) {
    return arithmetic->can_stop ? SHORT_BATCH : BATCH;
}

/* Takes the first `count` pairs, and returns whether to look for more. */
static inline bool add_batch(Dotter *dotter, uint32_t count) {
    const Arithmetic *arithmetic = dotter->arithmetic;
    if (count == 0) {
        return true;
    }
    dotter->products += count;
    return arithmetic->is_constant
               ? !arithmetic->one_product_decides
               : arithmetic->loops->add_pairs(arithmetic, &dotter->pairs, count, &dotter->running);
}

/* Where at least one row is dense: walks the other, and looks each column up directly. */
OUT_OF_LINE void dot_by_lookup(Dotter *dotter, Span other) {
    bool walks_owner = format_is_dense(dotter->others->format);
    const View *walked = walks_owner ? dotter->owners : dotter->others;
    const View *dense = walks_owner ? dotter->others : dotter->owners;
    Span row = walks_owner ? dotter->owner : other;
    uint64_t dense_begin = walks_owner ? other.begin : dotter->owner.begin;
    uint64_t *walked_slots = walks_owner ? dotter->pairs.first : dotter->pairs.second;
    uint64_t *dense_slots = walks_owner ? dotter->pairs.second : dotter->pairs.first;
    uint64_t slot = row.begin;
    uint32_t count = 0;
    do {
        count = 0;
        for (uint64_t end = min_u64(slot + batch_size(dotter->arithmetic), row.end); slot < end;
             slot++) {
            uint64_t facing =
                dense_begin + (walked->indices ? walked->indices[slot] : slot - row.begin);
            walked_slots[count] = slot;
            dense_slots[count] = facing;
            count += view_present(walked, slot) & view_present(dense, facing);
        }
    } while (add_batch(dotter, count) && slot < row.end);
}

OUT_OF_LINE void dot_by_merge(Dotter *dotter, Span other) {
    const uint32_t *owner_indices = dotter->owners->indices;
    const uint32_t *other_indices = dotter->others->indices;
    uint32_t batch = batch_size(dotter->arithmetic);
    Span owner = dotter->owner;
    uint32_t count = 0;
    do {
        count = 0;
        while (count < batch && owner.begin < owner.end && other.begin < other.end) {
            uint32_t owner_col = owner_indices[owner.begin];
            uint32_t other_col = other_indices[other.begin];
            dotter->pairs.first[count] = owner.begin;
            dotter->pairs.second[count] = other.begin;
            count += owner_col == other_col;
            owner.begin += owner_col <= other_col;
            other.begin += other_col <= owner_col;
        }
    } while (add_batch(dotter, count) && count == batch);
}

/* Seeks each column of the shorter row in the longer. */
OUT_OF_LINE void dot_by_search(Dotter *dotter, Span other) {
    bool owner_is_short = span_length(dotter->owner) < span_length(other);
    const uint32_t *few = (owner_is_short ? dotter->owners : dotter->others)->indices;
    const uint32_t *many = (owner_is_short ? dotter->others : dotter->owners)->indices;
    Span shorter = owner_is_short ? dotter->owner : other;
    Span longer = owner_is_short ? other : dotter->owner;
    uint64_t *short_slots = owner_is_short ? dotter->pairs.first : dotter->pairs.second;
    uint64_t *long_slots = owner_is_short ? dotter->pairs.second : dotter->pairs.first;
    uint32_t batch = batch_size(dotter->arithmetic);
    uint32_t count = 0;
    do {
        for (count = 0; count < batch && shorter.begin < shorter.end; shorter.begin++) {
            longer.begin = lower_bound_u32(many, longer.begin, longer.end, few[shorter.begin]);
            short_slots[count] = shorter.begin;
            long_slots[count] = longer.begin;
            count += longer.begin < longer.end && many[longer.begin] == few[shorter.begin];
        }
    } while (add_batch(dotter, count) && count == batch);
}

/* The part of a row that lies within the owner's columns: half of it, in a triangular matrix. */
static Span trim_to_owner(const Dotter *dotter, Span other) {
    const uint32_t *indices = dotter->others->indices;
    uint32_t lowest = dotter->owners->indices[dotter->owner.begin];
    uint32_t highest = dotter->owners->indices[dotter->owner.end - 1];
    if (indices[other.begin + TRIM_FROM] < lowest) {
        other.begin = lower_bound_u32(indices, other.begin, other.end, lowest);
    }
    if (span_length(other) > TRIM_FROM && indices[other.end - TRIM_FROM] > highest) {
        other.end = lower_bound_u32(indices, other.begin, other.end, highest + 1);
    }
    return other;
}

OUT_OF_LINE void dot_by_marks(Dotter *dotter, Span other) {
    const uint32_t *indices = dotter->others->indices;
    const uint8_t *marks = dotter->marks;
    const Arithmetic *arithmetic = dotter->arithmetic;
    Pairs *pairs = &dotter->pairs;
    uint64_t owner_begin = dotter->owner.begin;
    uint32_t batch = batch_size(arithmetic);
    uint64_t slot = other.begin;
    uint64_t count = 0;
    do {
        count = 0;
        uint64_t end = min_u64(slot + batch, other.end);
#pragma GCC unroll 4
        for (; slot < end; slot++) {
            pairs->second[count] = slot;
            count += marks[indices[slot]];
        }
        for (uint64_t i = 0; dotter->places && i < count; i++) {
            pairs->first[i] = owner_begin + dotter->places[indices[pairs->second[i]]];
        }
    } while (add_batch(dotter, (uint32_t)count) && slot < other.end);
}

static void mark_owner(Dotter *dotter) {
    const uint32_t *indices = dotter->owners->indices;
    Span owner = dotter->owner;
    set_marks(dotter->marks, indices, owner, 1);
    for (uint64_t slot = owner.begin; dotter->places && slot < owner.end; slot++) {
        dotter->places[indices[slot]] = (uint32_t)(slot - owner.begin);
    }
    dotter->is_marked = true;
}

void dotter_set_owner(Dotter *dotter, Span owner) {
    if (owner.begin == dotter->owner.begin && owner.end == dotter->owner.end) {
        return;
    }
    if (dotter->is_marked) {
        set_marks(dotter->marks, dotter->owners->indices, dotter->owner, 0);
    }
    dotter->owner = owner;
    dotter->is_marked = false;
    dotter->streamed = 0;
}

static void dot_compressed(Dotter *dotter, Span other) {
    uint64_t owner_length = span_length(dotter->owner);
    uint64_t other_length = span_length(other);
    dotter->streamed += other_length;
    if (dotter->marks && !dotter->is_marked &&
        dotter->streamed * MARKS_PER_SEARCH >= owner_length) {
        mark_owner(dotter);
    }
    if (dotter->is_marked && other_length <= owner_length * LOPSIDED_FOR_MARKS) {
        other = other_length > TRIM_FROM ? trim_to_owner(dotter, other) : other;
        if (dotter->arithmetic->is_constant && !dotter->arithmetic->one_product_decides) {
            dotter->products = count_marked(dotter->marks, dotter->others->indices, other);
        } else {
            dot_by_marks(dotter, other);
        }
    } else if (max_u64(owner_length, other_length) >
               min_u64(owner_length, other_length) * LOPSIDED_FOR_MERGE) {
        dot_by_search(dotter, other);
    } else {
        dot_by_merge(dotter, other);
    }
}

bool dotter_multiply(Dotter *dotter, Span other) {
    const Arithmetic *arithmetic = dotter->arithmetic;
    if (span_length(dotter->owner) == 0 || span_length(other) == 0) {
        return false;
    }
    dotter->products = 0;
    dotter->running.sum = arithmetic->identity;
    dotter->running.lost = scalar_zero(arithmetic->identity.type);
    if (format_is_dense(dotter->owners->format) || format_is_dense(dotter->others->format)) {
        dot_by_lookup(dotter, other);
    } else {
        dot_compressed(dotter, other);
    }
    if (arithmetic->is_constant && dotter->products > 0) {
        arithmetic->loops->repeat(arithmetic, dotter->products, &dotter->running.sum);
    }
    return dotter->products > 0;
}
