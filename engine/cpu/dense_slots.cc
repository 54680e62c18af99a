// Lining up matrices' slots where no search is needed. Values are moved by their size alone.
#include <algorithm>
#include <cmath>

#include "engine/algebra/sized.h"
#include "engine/cpu/passes.h"

extern "C" {
#include "engine/ops/dense_slots.h"
}

namespace {

// A view's values and bitmap. Where it stores none, a mask of zero reads one item for every slot.
template <class T> struct StoredSlots {
    const T *values;
    uint64_t value_mask;
    const uint8_t *bitmap;
    uint64_t bitmap_mask;

    explicit StoredSlots(const View &view)
        : values(static_cast<const T *>(view.values ? view.values : &view.iso_value.as)),
          value_mask(view.values ? UINT64_MAX : 0), bitmap(view.bitmap ? view.bitmap : &PRESENT),
          bitmap_mask(view.bitmap ? UINT64_MAX : 0) {
    }

    const T &operator[](uint64_t slot) const {
        return values[slot & value_mask];
    }

    uint8_t has(uint64_t slot) const {
        return bitmap[slot & bitmap_mask];
    }

    static constexpr uint8_t PRESENT = 1;
};

template <class Bits>
void look_up_part(const View &pattern, const View &source, Lookup lookup, Bits fill, Part part,
                  Bits *out) {
    const StoredSlots<Bits> from(source);
    const uint32_t *indices = pattern.indices;
    Cursor cursor = cursor_on(&pattern);
    for (uint64_t slot = part.begin; slot < part.end;) {
        cursor_move(&cursor, slot);
        uint64_t end = min_u64(cursor.span.end, part.end);
        if (lookup == LOOKUP_ROW) {
            std::fill(out + slot, out + end, from.has(cursor.row) ? from[cursor.row] : fill);
            slot = end;
        }
        uint64_t first = lookup == LOOKUP_ENTRY ? uint64_t{cursor.row} * source.cols : 0;
        for (; slot < end; slot++) {
            uint64_t found = first + (indices ? indices[slot] : slot - cursor.span.begin);
            const Bits *choices[] = {&fill, &from[found]};
            out[slot] = *choices[from.has(found)];
        }
    }
}

template <class T> bool is_same_value(T x, T y) {
    if constexpr (std::is_floating_point_v<T>) {
        return (x == y) | (std::isnan(x) & std::isnan(y));
    } else {
        return memcmp(&x, &y, sizeof x) == 0;
    }
}

template <class T> uint64_t count_agreement(Run *run, const View &a, const View &b) {
    return sum_each(
        run, a.slots, [left = StoredSlots<T>(a), right = StoredSlots<T>(b)](uint64_t slot) {
            return (left.has(slot) & right.has(slot)) << is_same_value(left[slot], right[slot]);
        });
}

} // namespace

bool cpu_look_up_dense(Run *run, Matrix *pattern, Matrix *source, Lookup lookup, Scalar fill,
                       void *values) {
    View slots = view_of(run, pattern, READ_PATTERN);
    View from = view_of(run, source, READ_ENTRIES);
    return with_size(type_size(source->type), [&](auto sized) {
        using Bits = typename decltype(sized)::Bits;
        return each_part(run, split_items(run, slots.slots), [=](Part part) {
            look_up_part(slots, from, lookup, from_scalar<Bits>(fill), part,
                         static_cast<Bits *>(values));
        });
    });
}

bool cpu_gather_dense(Run *run, Matrix *positions, Matrix *source, void *values, uint8_t *found) {
    View places = view_of(run, positions, READ_VALUES);
    View view = view_of(run, source, READ_ENTRIES);
    return with_size(type_size(source->type), [&](auto sized) {
        using Bits = typename decltype(sized)::Bits;
        const StoredSlots<uint32_t> wanted(places);
        const StoredSlots<Bits> from(view);
        return for_each(run, places.slots, [=, length = view.cols](uint64_t slot) {
            uint32_t position = wanted[slot]; // An absent slot's may be anything.
            bool exists = position < length && from.has(position);
            static_cast<Bits *>(values)[slot] = exists ? from[position] : Bits{};
            if (found) {
                found[slot] = exists;
            }
        });
    });
}

bool cpu_pass_through_dense(Run *run, Matrix *joined, Matrix *a, Matrix *b, void *values) {
    View views[] = {view_of(run, joined, READ_VALUES), view_of(run, a, READ_ENTRIES),
                    view_of(run, b, READ_ENTRIES)};
    return with_size(type_size(joined->type), [&](auto sized) {
        using Bits = typename decltype(sized)::Bits;
        const StoredSlots<Bits> both(views[0]);
        const StoredSlots<Bits> left(views[1]);
        const StoredSlots<Bits> right(views[2]);
        return for_each(run, views[0].slots, [=](uint64_t slot) {
            const Bits *choices[] = {&both[slot], &left[slot], &right[slot], &both[slot]};
            static_cast<Bits *>(values)[slot] = *choices[left.has(slot) + 2 * right.has(slot)];
        });
    });
}

bool cpu_count_agreement_by_slot(Run *run, Matrix *a, Matrix *b, uint64_t *agreement) {
    View left = view_of(run, a, READ_ENTRIES);
    View right = view_of(run, b, READ_ENTRIES);
    if (a->type == TYPE_FP32) {
        *agreement = count_agreement<float>(run, left, right);
    } else if (a->type == TYPE_FP64) {
        *agreement = count_agreement<double>(run, left, right);
    } else {
        *agreement = with_size(type_size(a->type), [&](auto sized) {
            return count_agreement<typename decltype(sized)::Bits>(run, left, right);
        });
    }
    return ok(run);
}

Matrix *cpu_keep_flagged(Run *run, Matrix *matrix, Matrix *flags) {
    return assemble_kept(run, matrix, read_as<uint8_t>(run, flags->components[COMPONENT_VALUES]));
}
