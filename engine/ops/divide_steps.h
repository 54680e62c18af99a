/* Cutting a mask into shards on the device, and putting the shards' results together. */
#pragma once

#include "engine/algebra/semiring.h"
#include "engine/comm/shard.h"
#include "engine/parallel/step.h"

/* Equally many slots of a mask, and the estimated work of their dot products. */
typedef struct {
    Cut start;
    double work; /* A whole number, so the order of adding does not matter. */
} MaskBlock;

/* `b` is the right operand transposed. */
DECLARE_STEP(weigh_mask_blocks, Run *run, Matrix *mask, Matrix *a, Matrix *b, uint64_t block_slots,
             MaskBlock *blocks);

/* shard_offset of every position and the last, as wide as the whole's. */
DECLARE_STEP(narrow_offsets, Run *run, Matrix *whole, Span slots, void *offsets);

/* Writes out every slot of a dense matrix. `present` may be NULL. */
DECLARE_STEP(write_slots, Run *run, Matrix *dense, void *values, uint8_t *present);

/* What a rank adds to a vector beside the rows that it owns. */
typedef struct {
    uint64_t owned_entries;
    bool has_sum;
    uint64_t position;
    Scalar sum; /* Over its head. */
} Carry;

/* Where a shard's result, a vector of any format, goes in a bitmap with a slot for each stored row
 * of the whole matrix. */
typedef struct {
    Shard shard;
    /* The piece's column for a position: the listed one, or counted from `first_position`. */
    const uint32_t *columns;
    uint64_t first_position;
    void *values;
    uint8_t *present;
    Carry *carries; /* One for each rank. */
} Placing;

/* Writes the rows that this rank owns, and its carry. */
DECLARE_STEP(place_rows, Run *run, Matrix *piece, Placing placing);

/* Adds every rank's carry, and counts the vector's entries on the host. */
DECLARE_STEP(add_carries, Run *run, Placing placing, Monoid monoid, uint64_t *entries);

/* Where a mask shard's product, which is compressed, goes in one with the mask's stored rows. */
typedef struct {
    Span positions; /* Whose offsets to write; they may include the last, `stored_rows`. */
    uint64_t first_slot;
    bool wide_offsets;
    void *offsets;
    uint32_t *indices;
    void *values;
} Appending;

DECLARE_STEP(append_entries, Run *run, Matrix *piece, Matrix *mask, Appending appending);
