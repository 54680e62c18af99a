// Every old item moves by the shift of the edits before it, and the edits fill the gaps. So a merge
// is one pass over the old array, with no scan and nothing for the host to wait for.
#include <parallel/loops.h>

extern "C" {
#include "engine/ops/merge_steps.h"
}

namespace {

constexpr int TILE_BITS = 10;

// Counts the items of a sorted list whose keys are below a number. A table has the answer for each
// tile of numbers, so most calls find nothing left to search.
template <class KeyOf> struct TiledCount {
    KeyOf key_of;
    const uint64_t *below_tile;

    DEVICE uint64_t search(uint64_t low, uint64_t high, uint64_t number) const {
        while (low < high) {
            uint64_t middle = low + (high - low) / 2;
            if (key_of(middle) < number) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    DEVICE uint64_t below(uint64_t number) const {
        uint64_t tile = number >> TILE_BITS;
        return search(below_tile[tile], below_tile[tile + 1], number);
    }
};

// For numbers up to `greatest`. It is valid while `table` is.
template <class KeyOf>
TiledCount<KeyOf> tiled_count(Run *run, KeyOf key_of, uint64_t items, uint64_t greatest,
                              Array<uint64_t> *table) {
    *table = Array<uint64_t>(run, (greatest >> TILE_BITS) + 2);
    uint64_t *below_tile = table->data();
    TiledCount<KeyOf> count = {key_of, below_tile};
    for_each(run, table->size(), [=] DEVICE(uint64_t tile) {
        below_tile[tile] = count.search(0, items, tile << TILE_BITS);
    });
    return count;
}

struct SlotOfEdit {
    const Edit *edits;

    DEVICE uint64_t operator()(uint64_t i) const {
        return edits[i].slot;
    }
};

struct RowOfEdit {
    const Edit *edits;

    DEVICE uint64_t operator()(uint64_t i) const {
        return edits[i].row;
    }
};

struct IndexOfInsertion {
    const uint32_t *at;

    DEVICE uint64_t operator()(uint64_t i) const {
        return at[i];
    }
};

struct OldIndexAfterInsertion {
    const uint32_t *at;

    DEVICE uint64_t operator()(uint64_t i) const {
        return at[i] - i;
    }
};

// What a component holds: `old_item` by the old slot, and `new_item` by the edit.
struct SameColumns {
    const uint32_t *old;
    const Edit *edits;

    DEVICE uint32_t old_item(uint64_t slot) const {
        return old[slot];
    }

    DEVICE uint32_t new_item(uint64_t edit) const {
        return edits[edit].col;
    }
};

struct RenumberedColumns : SameColumns {
    TiledCount<OldIndexAfterInsertion> inserted;

    DEVICE uint32_t old_item(uint64_t slot) const {
        uint64_t col = old[slot];
        return static_cast<uint32_t>(col + inserted.below(col + 1));
    }
};

template <class Word> struct MergedValues {
    const Word *old;
    Word iso;
    const Word *edited;

    DEVICE Word old_item(uint64_t slot) const {
        return old ? old[slot] : iso;
    }

    DEVICE Word new_item(uint64_t edit) const {
        return edited[edit];
    }
};

template <class Items, class Word>
bool merge_items(Run *run, const DeltaView &delta, Items items, Word *merged) {
    const Edit *edits = delta.edits;
    uint64_t slots = delta.origin.entries;
    Array<uint64_t> table;
    TiledCount<SlotOfEdit> edited = tiled_count(run, SlotOfEdit{edits}, delta.count, slots, &table);
    for_each_grain(run, slots, slots, [=] DEVICE(uint64_t slot, uint32_t count) {
        for (uint64_t end = slot + count; slot < end;) {
            // Of the edits at one slot, only the last can be of the entry that is there.
            uint64_t next = edited.below(slot + 1);
            slot += next > 0 && edits[next - 1].slot == slot && edits[next - 1].had_entry;
            uint64_t shift = static_cast<uint64_t>(edits[next].shift);
            for (uint64_t stop = min_u64(edits[next].slot, end); slot < stop; slot++) {
                merged[slot + shift] = items.old_item(slot);
            }
        }
    });
    return for_each(run, delta.count, [=] DEVICE(uint64_t i) {
        Edit edit = edits[i];
        if (edit.has_entry) {
            merged[edit.slot + static_cast<uint64_t>(edit.shift)] = items.new_item(i);
        }
    });
}

struct TwoWords {
    uint64_t words[2];
};

template <class Word>
bool merge_words(Run *run, const DeltaView &delta, const void *old, void *merged) {
    MergedValues<Word> items = {
        static_cast<const Word *>(old), {}, static_cast<const Word *>(delta.values)};
    memcpy(&items.iso, &delta.origin.iso_value.as, sizeof(Word));
    return merge_items(run, delta, items, static_cast<Word *>(merged));
}

} // namespace

bool STEP(merge_offsets)(Run *run, const DeltaView *delta, const void *old, bool wide,
                         void *offsets) {
    const Edit *edits = delta->edits;
    bool was_wide = delta->origin.wide_offsets;
    uint64_t rows = uint64_t{delta->origin.rows} + delta->rows.count;
    Array<uint64_t> tables[2];
    TiledCount<RowOfEdit> edited =
        tiled_count(run, RowOfEdit{edits}, delta->count, rows, &tables[0]);
    TiledCount<IndexOfInsertion> inserted =
        tiled_count(run, IndexOfInsertion{delta->rows.at}, delta->rows.count, rows, &tables[1]);
    return for_each(run, rows + 1, [=] DEVICE(uint64_t row) {
        uint64_t old_row = row - inserted.below(row);
        uint64_t start = was_wide ? static_cast<const uint64_t *>(old)[old_row]
                                  : static_cast<const uint32_t *>(old)[old_row];
        offset_store(offsets, wide, row,
                     start + static_cast<uint64_t>(edits[edited.below(row)].shift));
    });
}

bool STEP(merge_indices)(Run *run, const DeltaView *delta, const uint32_t *old, uint32_t *indices) {
    SameColumns same = {old, delta->edits};
    if (delta->cols.count == 0) {
        return merge_items(run, *delta, same, indices);
    }
    Array<uint64_t> table;
    RenumberedColumns renumbered = {same,
                                    tiled_count(run, OldIndexAfterInsertion{delta->cols.at},
                                                delta->cols.count, delta->origin.cols, &table)};
    return merge_items(run, *delta, renumbered, indices);
}

bool STEP(merge_values)(Run *run, const DeltaView *delta, const void *old, void *values) {
    switch (type_size(delta->origin.iso_value.type)) {
    case sizeof(uint8_t):
        return merge_words<uint8_t>(run, *delta, old, values);
    case sizeof(uint16_t):
        return merge_words<uint16_t>(run, *delta, old, values);
    case sizeof(uint32_t):
        return merge_words<uint32_t>(run, *delta, old, values);
    case sizeof(uint64_t):
        return merge_words<uint64_t>(run, *delta, old, values);
    default:
        return merge_words<TwoWords>(run, *delta, old, values);
    }
}
