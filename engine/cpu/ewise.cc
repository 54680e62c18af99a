// Element-wise union and intersection. Dense operands line up slot by slot. Compressed ones are
// merged as two sorted lists of coordinates, cut at even steps through the longer list.
#include "engine/cpu/passes.h"

constexpr uint64_t PAST_THE_END = UINT64_MAX;

struct Ewise {
    View a;
    View b;
    Pairing pairing;

    // Either slot may be NO_SLOT.
    Scalar value(uint64_t a_slot, uint64_t b_slot) const {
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

static Matrix *ewise_dense(Run *run, Ewise ewise) {
    bool both_full = ewise.a.format == FORMAT_FULL && ewise.b.format == FORMAT_FULL;
    SCOPED_DRAFT draft = {};
    draft_dense(run, &draft, both_full ? FORMAT_FULL : FORMAT_BITMAP, ewise.a.rows, ewise.a.cols,
                ewise.content());
    uint64_t entries = sum_parts(run, split_items(run, ewise.a.slots), [=](Part part) {
        if (draft.values) {
            Signature signature =
                built_in_signature(MONOID_PLUS, ewise.pairing.multiply, ewise.a.type, ewise.a.type);
            Arithmetic arithmetic = arithmetic_bind(signature, &ewise.a, &ewise.b);
            arithmetic.loops->multiply_slots(&arithmetic, {part.begin, part.end}, draft.values);
        }
        if (!draft.bitmap) {
            return part.end - part.begin;
        }
        for (uint64_t slot = part.begin; slot < part.end; slot++) {
            bool in_a = view_present(&ewise.a, slot);
            bool in_b = view_present(&ewise.b, slot);
            draft.bitmap[slot] = ewise.pairing.is_union ? in_a | in_b : in_a & in_b;
            if (ewise.pairing.is_union && draft.values && in_a != in_b) {
                Scalar value = ewise.value(in_a ? slot : NO_SLOT, in_b ? slot : NO_SLOT);
                scalar_store(value, draft.values, slot);
            }
        }
        return count_set(draft.bitmap, part.begin, part.end);
    });
    return ok(run) ? draft_finish_bitmap(&draft, entries) : nullptr;
}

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
    if (!ok(run)) {
        return nullptr;
    }
    bool is_dense = format_is_dense(a->format);
    run_note_kernel(run, is_dense ? "ewise_dense" : "ewise_merge");
    return is_dense ? ewise_dense(run, ewise) : ewise_compressed(run, ewise);
}
