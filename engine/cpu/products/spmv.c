/* y = A x, a dot product for each row. A part that begins inside a long row leaves that piece's sum
 * as a carry, which is added afterwards. The parts depend only on the matrix, and a plan changes
 * the order of no sum, so every run gives the same bits. */
#include "engine/cpu/assemble.h"
#include "engine/cpu/operations.h"
#include "engine/cpu/products/spmv_plan.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"

typedef struct {
    uint64_t words[MAX_VALUE_BYTES / sizeof(uint64_t)];
    uint8_t present;
} CarriedSum;

typedef struct {
    View a;
    View x;
    View mask;
    Pull pull; /* What all parts have in common. */
    Arithmetic arithmetic;
    Draft *y;
    RowCarry *carries; /* One for each part, as is the room for their sums. */
    CarriedSum *carried;
    const uint32_t *order; /* The plan, or NULL. */
} Pulling;

static void pull_carry(const Pulling *pulling, SpmvPart piece, uint64_t part) {
    Pull pull = pulling->pull;
    pull.slots = piece.slots;
    pull.rows = (Span){piece.whole.begin - 1, piece.whole.begin};
    pull.sums = pulling->carried[part].words;
    pull.present = &pulling->carried[part].present;
    pulling->carries[part] = (RowCarry){pull.rows.begin, pull.sums, pull.present};
    pulling->arithmetic.loops->pull(&pulling->arithmetic, &pull);
}

static uint64_t pull_rows(const Pulling *pulling, Span rows, Span slots, const uint32_t *order) {
    Pull pull = pulling->pull;
    pull.slots = slots;
    pull.rows = rows;
    pull.order = order ? order + rows.begin : NULL;
    pull.sums = (char *)pulling->y->values + rows.begin * type_size(pulling->y->matrix->type);
    pull.present = pulling->y->bitmap + rows.begin;
    pulling->arithmetic.loops->pull(&pulling->arithmetic, &pull);
    return count_set(pulling->y->bitmap, rows.begin, rows.end);
}

static uint64_t pull_part(void *context, Part part) {
    const Pulling *pulling = context;
    SpmvPart piece = spmv_piece(&pulling->a, part);
    if (piece.has_head) {
        pull_carry(pulling, piece, part.index);
    }
    uint64_t entries = pull_rows(pulling, piece.whole, piece.slots, pulling->order);
    if (piece.has_tail) {
        Span tail = {piece.whole.end, piece.whole.end + 1};
        entries += pull_rows(pulling, tail, piece.slots, NULL);
    }
    return entries;
}

static bool wants_plan(const Spmv *spmv, const Arithmetic *arithmetic) {
    return spmv->reused && spmv->a->format == FORMAT_SPARSE && !arithmetic->is_constant &&
           arithmetic->is_compiled && !monoid_can_stop(spmv->signature.semiring.monoid);
}

Matrix *cpu_spmv(Run *run, const Spmv *spmv) {
    SCOPED_DRAFT y = {0};
    Pulling pulling = {.y = &y};
    Type type = spmv->signature.output;
    if (!matrix_view(run, spmv->a, READ_ENTRIES, &pulling.a) ||
        !matrix_view(run, spmv->x, READ_ENTRIES, &pulling.x) ||
        (spmv->mask && !matrix_view(run, spmv->mask, READ_PATTERN, &pulling.mask)) ||
        !draft_dense(run, &y, FORMAT_BITMAP, 1, spmv->a->rows, content_valued(type))) {
        return NULL;
    }
    pulling.arithmetic = arithmetic_bind(spmv->signature, &pulling.a, &pulling.x);
    pulling.pull = (Pull){.a = &pulling.a,
                          .x = &pulling.x,
                          .mask = spmv->mask ? &pulling.mask : NULL,
                          .complement = spmv->complement};
    if (wants_plan(spmv, &pulling.arithmetic) && !spmv_plan(run, spmv->a, &pulling.order)) {
        return NULL;
    }
    run_note_kernel(run, pulling.order ? "spmv_by_length" : "spmv_by_row");
    Split split = spmv_split(run, &pulling.a);
    if (pulling.arithmetic.is_constant && !pulling.a.bitmap && !pulling.x.bitmap) {
        split = split_steps(run, split.items, pulling.a.rows); /* Only the offsets are read. */
    }
    /* One block, since a small job feels each allocation. */
    SCOPED_MEMORY RowCarry *carries =
        memory_zeroed(run, split.parts, sizeof(RowCarry) + sizeof(CarriedSum));
    if (!carries) {
        return NULL;
    }
    pulling.carries = carries;
    pulling.carried = (CarriedSum *)(carries + split.parts);
    uint64_t entries = 0;
    if (!parts_sum(run, split, pull_part, &pulling, &entries)) {
        return NULL;
    }
    return finish_with_carries(run, &spmv->signature.semiring, carries, split.parts, &y, 1,
                               entries);
}
