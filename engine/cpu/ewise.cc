// The union or intersection of compressed matrices. They are merged as two sorted lists of
// coordinates, cut at even steps through the longer list.
#include "engine/cpu/passes.h"

constexpr uint64_t PAST_THE_END = UINT64_MAX;

struct Ewise {
    View a;
    View b;
    Pairing pairing;

    // Either slot may be NO_SLOT.
    FLATTEN Scalar value(uint64_t a_slot, uint64_t b_slot) const {
        Scalar x = a_slot == NO_SLOT ? pairing.fill[0] : view_value(&a, a_slot);
        Scalar y = b_slot == NO_SLOT ? pairing.fill[1] : view_value(&b, b_slot);
        if (!pairing.fills && (a_slot == NO_SLOT || b_slot == NO_SLOT)) {
            return a_slot == NO_SLOT ? y : x;
        }
        return scalar_multiply(pairing.multiply, x, y);
    }

    Content content() const {
        if (a.values || b.values) {
            return content_valued(a.type);
        }
        Scalar both = value(0, 0);
        bool stays_iso = !pairing.is_union || (scalar_same_bits(both, value(0, NO_SLOT)) &&
                                               scalar_same_bits(both, value(NO_SLOT, 0)));
        return stays_iso ? Content{false, both} : content_valued(both.type);
    }
};

// The first slot of `view` that is not before the longer operand's slot `cut`.
static uint64_t matching_cut(const View *view, const View *longer, uint64_t cut) {
    if (cut == 0 || view == longer) {
        return cut;
    }
    if (cut == longer->slots) {
        return view->slots;
    }
    uint32_t row = view_row_at(longer, view_position_holding(longer, cut));
    uint32_t position = row;
    if (view->format == FORMAT_HYPERSPARSE) {
        position =
            static_cast<uint32_t>(lower_bound_u32(view->row_list, 0, view->stored_rows, row));
        if (position == view->stored_rows || view->row_list[position] != row) {
            return view_offset(view, position);
        }
    }
    Span span = view_stored_row(view, position);
    return lower_bound_u32(view->indices, span.begin, span.end, longer->indices[cut]);
}

// One operand's share of a merge.
struct Strand {
    Cursor cursor;
    Span left;

    Strand(const View *view, const View *longer, Part part)
        : cursor(cursor_on(view)), left{matching_cut(view, longer, part.begin),
                                        matching_cut(view, longer, part.end)} {
    }

    ALWAYS_INLINE uint64_t key() {
        if (left.begin == left.end) {
            return PAST_THE_END;
        }
        cursor_move(&cursor, left.begin);
        return key_of(cursor.row, cursor.view->indices[left.begin]);
    }
};

static Matrix *ewise_compressed(Run *run, Ewise ewise) {
    Split split = split_steps(run, max_u64(ewise.a.slots, ewise.b.slots),
                              2 * (ewise.a.slots + ewise.b.slots));
    Gathering merged(run, split, [=](Part part, auto emit) {
        const View *longer = ewise.a.slots >= ewise.b.slots ? &ewise.a : &ewise.b;
        Strand a(&ewise.a, longer, part);
        Strand b(&ewise.b, longer, part);
        for (;;) {
            uint64_t a_key = a.key();
            uint64_t b_key = b.key();
            uint64_t key = min_u64(a_key, b_key);
            if ((ewise.pairing.is_union ? key : max_u64(a_key, b_key)) == PAST_THE_END) {
                return;
            }
            if (ewise.pairing.is_union || a_key == b_key) {
                emit(key_row(key), key_column(key), a_key == key ? a.left.begin : NO_SLOT,
                     b_key == key ? b.left.begin : NO_SLOT);
            }
            a.left.begin += a_key == key;
            b.left.begin += b_key == key;
        }
    });
    auto value = [=](uint32_t, uint32_t, uint64_t a, uint64_t b) {
        return ewise.value(a, b);
    };
    return assemble_gathered(run, merged, ewise.a.rows, ewise.a.cols, ewise.content(), value);
}

Matrix *cpu_ewise(Run *run, Matrix *a, Matrix *b, const Pairing *pairing) {
    Ewise ewise = {view_of(run, a, READ_ENTRIES), view_of(run, b, READ_ENTRIES), *pairing};
    return ok(run) ? ewise_compressed(run, ewise) : nullptr;
}
