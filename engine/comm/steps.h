/* What a back end adds so that its devices can be ranks: cutting a matrix into shards, and putting
 * the shards' results together. Each step's arithmetic is here, compiled by both back ends. Plain
 * pointers are addresses on the run's device, and a step may leave work queued on the stream. */
#pragma once

#include "engine/algebra/arithmetic.h"
#include "engine/backend/backend.h"
#include "engine/comm/comm.h"

/* A place between two slots of a matrix, which may be inside a row. */
typedef struct {
    uint64_t slot;
    uint32_t position; /* Of the first stored row that begins at the slot or later. */
    bool is_inside_row;
} Cut;

PORTABLE Cut cut_at(const View *view, uint64_t slot) {
    uint32_t position = slot == 0 ? 0 : view_position_holding(view, slot - 1) + 1;
    Cut cut = {slot, position, view_offset(view, position) > slot};
    return cut;
}

/* One rank's slots of a matrix. It owns the stored rows that begin in them. Its head is the part
 * that it has of a lower rank's row. */
typedef struct {
    Span slots;
    Span owned;
    bool has_head;
    uint64_t work;
} Shard;

PORTABLE uint64_t shard_offset(const View *whole, Span slots, uint64_t position) {
    return min_u64(max_u64(view_offset(whole, position), slots.begin), slots.end) - slots.begin;
}

/* Equally many slots of a mask, and the estimated work of their dot products. */
typedef struct {
    Cut start;
    uint64_t work;
} MaskBlock;

typedef struct {
    Matrix *mask;
    View a;
    View b; /* Transposed, as in a masked Product. */
    uint64_t block_slots;
    uint64_t block_count;
    MaskBlock *blocks;
} Weighing;

PORTABLE uint64_t dot_product_work(const Weighing *weighing, uint32_t row, uint32_t col) {
    const uint64_t work_of_any_entry = 16;
    Span left = view_row(&weighing->a, row);
    Span right = view_row(&weighing->b, col);
    return work_of_any_entry + min_u64(left.end - left.begin, right.end - right.begin);
}

/* What a rank adds to a vector beside the rows that it owns. */
typedef struct {
    uint64_t owned_entries;
    bool has_sum;
    uint64_t position;
    Scalar sum; /* Over its head. */
} Carry;

/* Writing a shard's result, a vector of any format, into a dense one with a slot for each stored
 * row of the whole matrix. */
typedef struct {
    View piece;
    uint64_t piece_entries;
    Shard shard;
    /* The piece's column for a position: the listed one, or counted from `first_position`. */
    const uint32_t *columns;
    uint64_t first_position;
    void *values;
    uint8_t *present; /* May be NULL. */
    Carry *carry;     /* May be NULL. */
} Placing;

PORTABLE uint64_t piece_slot(const Placing *placing, uint64_t position) {
    uint32_t col = placing->columns ? placing->columns[position]
                                    : (uint32_t)(position - placing->first_position);
    return view_find(&placing->piece, 0, col);
}

PORTABLE void place_owned(const Placing *placing, uint64_t position) {
    uint64_t slot = piece_slot(placing, position);
    Scalar value =
        slot == NO_SLOT ? scalar_zero(placing->piece.type) : view_value(&placing->piece, slot);
    scalar_store(value, placing->values, position);
    if (placing->present) {
        placing->present[position] = slot != NO_SLOT;
    }
}

PORTABLE void place_head(const Placing *placing) {
    uint64_t position = placing->shard.owned.begin - 1;
    uint64_t slot = placing->shard.has_head ? piece_slot(placing, position) : NO_SLOT;
    bool has_sum = slot != NO_SLOT;
    Carry carry = {placing->piece_entries - has_sum, has_sum, position,
                   has_sum ? view_value(&placing->piece, slot) : scalar_zero(placing->piece.type)};
    *placing->carry = carry;
}

typedef struct {
    Monoid monoid;
    const Carry *carries;
    int count;
    void *values;
    uint8_t *present;
} Carrying;

/* In rank order, so that every rank and every run gets the same bits. `combine` is the back end's
 * scalar_combine. Returns the vector's entries. */
PORTABLE uint64_t add_carries_in_order(const Carrying *carrying,
                                       Scalar (*combine)(Monoid, Scalar, Scalar)) {
    uint64_t entries = 0;
    for (const Carry *carry = carrying->carries; carry < carrying->carries + carrying->count;
         carry++) {
        entries += carry->owned_entries;
        if (!carry->has_sum) {
            continue;
        }
        Scalar sum = carry->sum;
        if (carrying->present[carry->position]) {
            Scalar earlier = scalar_load(sum.type, carrying->values, carry->position);
            sum = combine(carrying->monoid, earlier, sum);
        } else {
            entries++;
        }
        scalar_store(sum, carrying->values, carry->position);
        carrying->present[carry->position] = 1;
    }
    return entries;
}

/* Writing a mask shard's product, which is compressed, into one with the mask's stored rows. */
typedef struct {
    View piece;
    View mask;
    Span positions; /* Whose offsets to write; they may include the last, `stored_rows`. */
    uint64_t first_slot;
    bool wide_offsets;
    void *offsets;
    uint32_t *indices;
    void *values;
} Appending;

PORTABLE void append_entry(const Appending *appending, uint64_t slot) {
    appending->indices[appending->first_slot + slot] = appending->piece.indices[slot];
    scalar_store(view_value(&appending->piece, slot), appending->values,
                 appending->first_slot + slot);
}

PORTABLE void append_offset(const Appending *appending, uint64_t position) {
    const View *piece = &appending->piece;
    uint32_t row = position < appending->mask.stored_rows
                       ? view_row_at(&appending->mask, (uint32_t)position)
                       : appending->mask.rows;
    uint64_t rows_before = piece->format == FORMAT_HYPERSPARSE
                               ? lower_bound_u32(piece->row_list, 0, piece->stored_rows, row)
                               : row;
    offset_store(appending->offsets, appending->wide_offsets, position,
                 appending->first_slot + view_offset(piece, rows_before));
}

struct RankSteps {
    /* From any device of this back end, the run's own included. */
    bool (*copy)(Run *run, void *destination, Device *from, const void *source, uint64_t bytes);
    /* Fills in every block. */
    bool (*weigh)(Run *run, const Weighing *weighing);
    /* shard_offset of every position and the last, as wide as the whole's. */
    bool (*narrow_offsets)(Run *run, const View *whole, Span slots, void *offsets);
    /* place_owned for each owned position, and place_head if there is a carry. */
    bool (*place)(Run *run, const Placing *placing);
    /* `entries` is on the host. */
    bool (*add_carries)(Run *run, const Carrying *carrying, uint64_t *entries);
    bool (*append)(Run *run, const Appending *appending);

    const CommTransport *between_cards; /* Preferred where no card is listed twice, or NULL. */
};

extern const RankSteps CPU_RANK_STEPS;

static inline const RankSteps *rank_steps(const Run *run) {
    return run->device->backend->ranks;
}
