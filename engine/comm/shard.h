/* A rank's part of a matrix. Shards are cached on the rank's device, and nothing is collective. */
#pragma once

#include "engine/comm/comm.h"
#include "engine/matrix/derived.h"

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

/* The last rank also owns the empty rows at the end. */
Shard shard_between(const Comm *comm, Cut begin, Cut end, uint32_t stored_rows);

/* A cached shard's matrix, whose Shard is the item's numbers. Takes NULL. */
Matrix *open_shard(const Derived *derived, Shard *shard);

/* An even share of a split matrix's entries, uploaded from the host, so that the device never holds
 * the rest. The shard's rows are its head, unless it keeps rows whole, and then those that it owns.
 * It is sparse, or dense if the matrix is. */
Matrix *row_shard(Run *run, Matrix *matrix, bool keeps_rows_whole, Shard *shard);
