#include <parallel/loops.h>
#include <parallel/sorting.h>

#include "engine/algebra/ring.h"

extern "C" {
#include "engine/ops/divide_steps.h"
}

bool STEP(weigh_mask_blocks)(Run *run, Matrix *mask, Matrix *a, Matrix *b, uint64_t block_slots,
                             MaskBlock *blocks) {
    constexpr uint64_t WORK_OF_ANY_ENTRY = 16;
    constexpr uint64_t PIECES = 32; // Of a block, since the blocks are too few to fill a GPU.
    View pairs = view_of(run, mask, READ_PATTERN);
    View left = view_of(run, a, READ_ROWS | READ_LOOKUP);
    View right = view_of(run, b, READ_ROWS | READ_LOOKUP);
    uint64_t count = divide_up(pairs.slots, block_slots);
    for_each(run, count, [=] DEVICE(uint64_t block) {
        blocks[block] = {cut_at(&pairs, block * block_slots), 0};
    });
    return for_each(run, count * PIECES, [=] DEVICE(uint64_t piece) {
        uint64_t slot = piece * block_slots / PIECES;
        uint64_t end = min_u64((piece + 1) * block_slots / PIECES, pairs.slots);
        uint64_t work = 0;
        while (slot < end) {
            uint32_t position = view_position_holding(&pairs, slot);
            uint64_t row_end = min_u64(view_stored_row(&pairs, position).end, end);
            Span row = view_row(&left, view_row_at(&pairs, position));
            for (; slot < row_end; slot++) {
                Span col = view_row(&right, pairs.indices[slot]);
                work += WORK_OF_ANY_ENTRY + min_u64(row.end - row.begin, col.end - col.begin);
            }
        }
        Atomics::add(&blocks[piece / PIECES].work, static_cast<double>(work));
    });
}

bool STEP(narrow_offsets)(Run *run, Matrix *whole, Span slots, void *offsets) {
    View view = view_of(run, whole, READ_ROWS);
    return for_each(run, view.stored_rows + uint64_t{1}, [=] DEVICE(uint64_t position) {
        offset_store(offsets, view.wide_offsets, position, shard_offset(&view, slots, position));
    });
}

bool STEP(write_slots)(Run *run, Matrix *dense, void *values, uint8_t *present) {
    View view = view_of(run, dense, READ_ENTRIES);
    return for_each(run, view.slots, [=] DEVICE(uint64_t slot) {
        scalar_store(view_value(&view, slot), values, slot);
        if (present) {
            present[slot] = view_present(&view, slot);
        }
    });
}

bool STEP(place_rows)(Run *run, Matrix *piece, Placing placing) {
    View view = view_of(run, piece, READ_ENTRIES | READ_LOOKUP);
    uint64_t entries = piece->entries;
    Carry *carry = &placing.carries[run->comm->rank];
    Span owned = placing.shard.owned;
    // The position before those that it owns is its head's, if it has one.
    return for_each(run, owned.end - owned.begin + 1, [=] DEVICE(uint64_t i) {
        uint64_t position = owned.begin + i - 1;
        uint64_t slot = NO_SLOT;
        if (i > 0 || placing.shard.has_head) {
            auto counted = static_cast<uint32_t>(position - placing.first_position);
            slot = view_find(&view, 0, placing.columns ? placing.columns[position] : counted);
        }
        bool exists = slot != NO_SLOT;
        Scalar value = exists ? view_value(&view, slot) : scalar_zero(view.type);
        if (i == 0) {
            *carry = {entries - exists, exists, position, value};
        } else {
            scalar_store(value, placing.values, position);
            placing.present[position] = exists;
        }
    });
}

// In rank order, so that every rank and every run gets the same bits.
bool STEP(add_carries)(Run *run, Placing placing, Monoid monoid, uint64_t *entries) {
    int ranks = run->comm->size;
    *entries = sum_each(run, 1, [=] DEVICE(uint64_t) {
        uint64_t count = 0;
        for (const Carry *carry = placing.carries; carry < placing.carries + ranks; carry++) {
            count += carry->owned_entries;
            if (!carry->has_sum) {
                continue;
            }
            Scalar sum = carry->sum;
            if (placing.present[carry->position]) {
                Scalar earlier = scalar_load(sum.type, placing.values, carry->position);
                sum = combine_scalars(monoid, earlier, sum);
            } else {
                count++;
            }
            scalar_store(sum, placing.values, carry->position);
            placing.present[carry->position] = 1;
        }
        return count;
    });
    return ok(run);
}

bool STEP(append_entries)(Run *run, Matrix *piece, Matrix *mask, Appending appending) {
    View view = view_of(run, piece, READ_ENTRIES);
    View rows = view_of(run, mask, READ_ROWS);
    Span positions = appending.positions;
    for_each(run, view.slots, [=] DEVICE(uint64_t slot) {
        appending.indices[appending.first_slot + slot] = view.indices[slot];
        scalar_store(view_value(&view, slot), appending.values, appending.first_slot + slot);
    });
    return for_each(run, positions.end - positions.begin, [=] DEVICE(uint64_t i) {
        auto position = static_cast<uint32_t>(positions.begin + i);
        uint32_t row = position < rows.stored_rows ? view_row_at(&rows, position) : rows.rows;
        uint64_t rows_before = view.format == FORMAT_HYPERSPARSE
                                   ? lower_bound_u32(view.row_list, 0, view.stored_rows, row)
                                   : row;
        offset_store(appending.offsets, appending.wide_offsets, position,
                     appending.first_slot + view_offset(&view, rows_before));
    });
}

bool STEP(list_halo)(Run *run, Matrix *shard, const RankBounds *rows, Buffer **columns,
                     RankBounds *by_owner) {
    View view = view_of(run, shard, READ_PATTERN);
    RankBounds bounds = *rows;
    Span own = {bounds.at[run->comm->rank], bounds.at[run->comm->rank + 1]};
    auto flags = Array<uint8_t>::zeroed(run, view.cols);
    uint8_t *is_read = flags.data();
    for_each(run, view.slots, [=] DEVICE(uint64_t slot) {
        Atomics::store(is_read + view.indices[slot], uint8_t{1});
    });
    Marks marks = mark(run, view.cols, [=] DEVICE(uint64_t column) {
        return is_read[column] && (column < own.begin || column >= own.end);
    });
    Array<uint32_t> list(run, marks.total);
    Array<RankBounds> places(run, 1);
    uint32_t *listed = list.data();
    RankBounds *place = places.data();
    MarkView marked = marks.view();
    for_each_marked(run, marks, [=] DEVICE(uint64_t column, uint64_t i) {
        listed[i] = static_cast<uint32_t>(column);
    });
    for_each(run, MAX_DEVICES + 1,
             [=] DEVICE(uint64_t rank) { place->at[rank] = marked.before(bounds.at[rank]); });
    *by_owner = read_back(run, place);
    *columns = list.release();
    return ok(run);
}

namespace {

// Where the value of the `i`th listed column lies, after the sums of its message and those before.
template <class Word> DEVICE Word *place_in_messages(const HaloSide &side, uint64_t i) {
    uint64_t sums = 0;
    UNROLL
    for (int rank = 0; rank < MAX_DEVICES; rank++) {
        sums += rank < side.ranks && side.bounds.at[rank] <= i ? side.sum_count : 0;
    }
    return reinterpret_cast<Word *>(side.messages + sums * sizeof(double)) + i;
}

// It may not be aligned as a double is.
DEVICE char *place_of_sum(const HaloSide &side, int rank, uint64_t sum) {
    return side.messages + halo_message(&side, rank).begin + sum * sizeof(double);
}

// The first threads take the sums, so that one launch does both.
template <class Word> bool pack(Run *run, HaloSide sent, const Word *vector, const double *sums) {
    uint64_t sum_count = sent.sum_count;
    return for_each(run, sum_count + sent.bounds.at[sent.ranks], [=] DEVICE(uint64_t i) {
        if (i >= sum_count) {
            *place_in_messages<Word>(sent, i - sum_count) = vector[sent.columns[i - sum_count]];
            return;
        }
        for (int rank = 0; rank < sent.ranks; rank++) {
            memcpy(place_of_sum(sent, rank, i), sums + i, sizeof *sums);
        }
    });
}

template <class Word> bool unpack(Run *run, HaloSide received, Word *vector, double *sums) {
    uint64_t sum_count = received.sum_count;
    return for_each(run, sum_count + received.bounds.at[received.ranks], [=] DEVICE(uint64_t i) {
        if (i >= sum_count) {
            uint64_t item = i - sum_count;
            vector[received.columns[item]] = *place_in_messages<Word>(received, item);
            return;
        }
        double total = 0;
        for (int rank = 0; rank < received.ranks; rank++) {
            double term = sums[i];
            if (rank != received.rank) {
                memcpy(&term, place_of_sum(received, rank, i), sizeof term);
            }
            total += term;
        }
        sums[i] = total;
    });
}

} // namespace

bool STEP(pack_halo)(Run *run, HaloSide sent, const void *vector, const double *sums) {
    return sent.value_bytes == sizeof(uint32_t)
               ? pack(run, sent, static_cast<const uint32_t *>(vector), sums)
               : pack(run, sent, static_cast<const uint64_t *>(vector), sums);
}

bool STEP(unpack_halo)(Run *run, HaloSide received, void *vector, double *sums) {
    return received.value_bytes == sizeof(uint32_t)
               ? unpack(run, received, static_cast<uint32_t *>(vector), sums)
               : unpack(run, received, static_cast<uint64_t *>(vector), sums);
}
