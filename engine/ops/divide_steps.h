/* Cutting a mask into shards on the device, putting the shards' results together, and halos. */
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

/* A range that is cut among the ranks: rank r has from at[r] up to at[r + 1]. */
typedef struct {
    uint64_t at[MAX_DEVICES + 1];
} RankBounds;

/* The distinct columns of a shard that lie in other ranks' `rows`, in order, as a new buffer. The
 * bounds are on the host. */
DECLARE_STEP(list_halo, Run *run, Matrix *shard, const RankBounds *rows, Buffer **columns,
             RankBounds *by_owner);

/* What a rank sends, or receives, in an exchange of halos. There is a message for each rank: some
 * sums, and then the vector's values in that rank's columns of the list. */
typedef struct {
    const uint32_t *columns;
    RankBounds bounds; /* Of `columns`. */
    char *messages;
    int rank;
    int ranks;
    int sum_count;
    uint32_t value_bytes; /* 4 or 8. */
} HaloSide;

/* Its bytes in `messages`. */
PORTABLE Span halo_message(const HaloSide *side, int rank) {
    uint64_t sum_bytes = side->sum_count * sizeof(double);
    Span bytes = {rank * sum_bytes + side->bounds.at[rank] * side->value_bytes,
                  (rank + 1) * sum_bytes + side->bounds.at[rank + 1] * side->value_bytes};
    return bytes;
}

DECLARE_STEP(pack_halo, Run *run, HaloSide sent, const void *vector, const double *sums);

/* Adds the other ranks' sums to this one's, in rank order, so that all get the same bits. */
DECLARE_STEP(unpack_halo, Run *run, HaloSide received, void *vector, double *sums);
