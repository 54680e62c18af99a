/* Element-wise union and intersection. Dense operands line up slot by slot. Compressed ones are
 * merged as two sorted lists of coordinates, cut at even steps through the longer list. */
#include "engine/cpu/operations.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/assemble.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"

#define PAST_THE_END UINT64_MAX

typedef struct {
    View a;
    View b;
    Pairing pairing;
    Draft *draft;
    const uint64_t *starts;
    uint64_t *keys;
} Ewise;

/* Either slot may be NO_SLOT. */
static Scalar paired_value(const Ewise *ewise, uint64_t a_slot, uint64_t b_slot) {
    const Pairing *pairing = &ewise->pairing;
    Scalar a = a_slot == NO_SLOT ? pairing->fill[0] : view_value(&ewise->a, a_slot);
    Scalar b = b_slot == NO_SLOT ? pairing->fill[1] : view_value(&ewise->b, b_slot);
    if (!pairing->fills && (a_slot == NO_SLOT || b_slot == NO_SLOT)) {
        return a_slot == NO_SLOT ? b : a;
    }
    return scalar_multiply(pairing->multiply, a, b);
}

static Content ewise_content(const Ewise *ewise) {
    if (ewise->a.values || ewise->b.values) {
        return content_valued(ewise->a.type);
    }
    Scalar both = paired_value(ewise, 0, 0);
    bool stays_iso =
        !ewise->pairing.is_union || (scalar_same_bits(both, paired_value(ewise, 0, NO_SLOT)) &&
                                     scalar_same_bits(both, paired_value(ewise, NO_SLOT, 0)));
    return stays_iso ? (Content){false, both} : content_valued(both.type);
}

static uint64_t combine_slots(void *context, Part part) {
    const Ewise ewise = *(Ewise *)context;
    const Draft draft = *ewise.draft;
    if (draft.values) {
        Signature signature = {{MONOID_PLUS, ewise.pairing.multiply}, ewise.a.type, ewise.a.type};
        Arithmetic arithmetic = arithmetic_bind(signature, &ewise.a, &ewise.b);
        arithmetic.loops->multiply_slots(&arithmetic, (Span){part.begin, part.end}, draft.values);
    }
    if (!draft.bitmap) {
        return part.end - part.begin;
    }
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        bool in_a = view_present(&ewise.a, slot);
        bool in_b = view_present(&ewise.b, slot);
        draft.bitmap[slot] = ewise.pairing.is_union ? in_a | in_b : in_a & in_b;
        if (ewise.pairing.is_union && draft.values && in_a != in_b) {
            Scalar value = paired_value(&ewise, in_a ? slot : NO_SLOT, in_b ? slot : NO_SLOT);
            scalar_store(value, draft.values, slot);
        }
    }
    return count_set(draft.bitmap, part.begin, part.end);
}

static Matrix *ewise_dense(Run *run, Ewise *ewise) {
    bool both_full = ewise->a.format == FORMAT_FULL && ewise->b.format == FORMAT_FULL;
    uint64_t entries = 0;
    bool done = draft_dense(run, ewise->draft, both_full ? FORMAT_FULL : FORMAT_BITMAP,
                            ewise->a.rows, ewise->a.cols, ewise_content(ewise)) &&
                parts_sum(run, split_items(run, ewise->a.slots), combine_slots, ewise, &entries);
    return done ? draft_finish_bitmap(ewise->draft, entries) : NULL;
}

/* One operand's share of a merge. */
typedef struct {
    Cursor cursor;
    Span left;
} Strand;

static inline uint64_t strand_key(Strand *strand) {
    if (strand->left.begin == strand->left.end) {
        return PAST_THE_END;
    }
    cursor_move(&strand->cursor, strand->left.begin);
    return key_of(strand->cursor.row, strand->cursor.view->indices[strand->left.begin]);
}

/* The first slot of `view` that is not before the longer operand's slot `cut`. */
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
        position = (uint32_t)lower_bound_u32(view->row_list, 0, view->stored_rows, row);
        if (position == view->stored_rows || view->row_list[position] != row) {
            return view_offset(view, position);
        }
    }
    Span span = view_stored_row(view, position);
    return lower_bound_u32(view->indices, span.begin, span.end, longer->indices[cut]);
}

static Strand strand_of(const View *view, const View *longer, Part part) {
    Span span = {matching_cut(view, longer, part.begin), matching_cut(view, longer, part.end)};
    return (Strand){cursor_on(view), span};
}

/* Either slot may be NO_SLOT. */
static void write_merged(const Ewise *ewise, uint64_t key, uint64_t a_slot, uint64_t b_slot,
                         uint64_t out) {
    ewise->keys[out] = key;
    ewise->draft->indices[out] = key_column(key);
    if (ewise->draft->values) {
        scalar_store(paired_value(ewise, a_slot, b_slot), ewise->draft->values, out);
    }
}

/* Counts the part's entries, and writes them too once there is room. */
static uint64_t merge_part(void *context, Part part) {
    const Ewise *ewise = context;
    const View *longer = ewise->a.slots >= ewise->b.slots ? &ewise->a : &ewise->b;
    Strand a = strand_of(&ewise->a, longer, part);
    Strand b = strand_of(&ewise->b, longer, part);
    uint64_t out = ewise->starts ? ewise->starts[part.index] : 0;
    for (;;) {
        uint64_t a_key = strand_key(&a);
        uint64_t b_key = strand_key(&b);
        uint64_t key = min_u64(a_key, b_key);
        if ((ewise->pairing.is_union ? key : max_u64(a_key, b_key)) == PAST_THE_END) {
            return out;
        }
        bool is_entry = ewise->pairing.is_union || a_key == b_key;
        if (ewise->keys && is_entry) {
            write_merged(ewise, key, a_key == key ? a.left.begin : NO_SLOT,
                         b_key == key ? b.left.begin : NO_SLOT, out);
        }
        out += is_entry;
        a.left.begin += a_key == key;
        b.left.begin += b_key == key;
    }
}

static Matrix *ewise_compressed(Run *run, Ewise ewise) {
    uint64_t longer = max_u64(ewise.a.slots, ewise.b.slots);
    Split split = split_steps(run, longer, 2 * (ewise.a.slots + ewise.b.slots));
    SCOPED_MEMORY uint64_t *starts = parts_scan(run, split, merge_part, &ewise);
    if (!starts) {
        return NULL;
    }
    SCOPED_MEMORY uint64_t *keys = memory_allocate(run, starts[split.parts], sizeof *keys);
    ewise.starts = starts;
    ewise.keys = keys;
    bool done = keys &&
                draft_entries(run, ewise.draft, ewise.a.rows, ewise.a.cols, starts[split.parts],
                              ewise_content(&ewise)) &&
                parts_run(run, split, merge_part, &ewise) &&
                draft_rows_from_keys(run, ewise.draft, keys);
    return done ? draft_finish(ewise.draft) : NULL;
}

Matrix *cpu_ewise(Run *run, Matrix *a, Matrix *b, const Pairing *pairing) {
    SCOPED_DRAFT draft = {0};
    Ewise ewise = {.pairing = *pairing, .draft = &draft};
    if (!matrix_view(run, a, READ_ENTRIES, &ewise.a) ||
        !matrix_view(run, b, READ_ENTRIES, &ewise.b)) {
        return NULL;
    }
    bool is_dense = format_is_dense(a->format);
    run_note_kernel(run, is_dense ? "ewise_dense" : "ewise_merge");
    return is_dense ? ewise_dense(run, &ewise) : ewise_compressed(run, ewise);
}
