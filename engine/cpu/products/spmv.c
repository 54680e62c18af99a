/* y = A x, a dot product for each row.
 *
 * The rows and their slots are laid out as one sequence (a row, its slots, the next row, ...) and
 * cut into equal parts, so that neither a hub nor a stretch of empty rows unbalances them. A part
 * that begins inside a row leaves that piece's sum as a carry, which is added afterwards. The cuts
 * depend only on the matrix, so every run gives the same bits. */
#include "engine/cpu/operations.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/assemble.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"

typedef struct {
    uint64_t row;
    Scalar sum;
    uint8_t present;
} Carry;

typedef struct {
    View a;
    View x;
    View mask;
    Pull pull; /* What all parts have in common. */
    Arithmetic arithmetic;
    Draft *y;
    Carry *carries;
} Pulling;

/* The rows that come before this place in the sequence. The rest of what does are slots. */
static uint64_t rows_before(const View *a, uint64_t place) {
    uint64_t low = 0;
    uint64_t high = a->rows;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (view_offset(a, middle) + middle < place) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void pull_carry(const Pulling *pulling, Pull pull, Carry *carry) {
    carry->row = pull.rows.begin - 1;
    carry->sum = pulling->arithmetic.identity;
    pull.rows = (Span){carry->row, carry->row + 1};
    pull.sums = &carry->sum.as;
    pull.present = &carry->present;
    pulling->arithmetic.kernels->pull(&pulling->arithmetic, &pull);
}

static uint64_t pull_part(void *context, Part part) {
    const Pulling *pulling = context;
    Pull pull = pulling->pull;
    pull.rows = (Span){rows_before(&pulling->a, part.begin), rows_before(&pulling->a, part.end)};
    pull.slots = (Span){part.begin - pull.rows.begin, part.end - pull.rows.end};
    if (pull.slots.begin < view_offset(&pulling->a, pull.rows.begin)) {
        pull_carry(pulling, pull, &pulling->carries[part.index]);
    }
    pull.sums = (char *)pulling->y->values + pull.rows.begin * type_size(pulling->a.type);
    pull.present = pulling->y->bitmap + pull.rows.begin;
    pulling->arithmetic.kernels->pull(&pulling->arithmetic, &pull);
    return count_set(pulling->y->bitmap, pull.rows.begin, pull.rows.end);
}

/* Returns how many entries they add. A row with no product holds the identity. */
static uint64_t add_carries(const Pulling *pulling, uint64_t parts) {
    const Arithmetic *arithmetic = &pulling->arithmetic;
    Draft *y = pulling->y;
    uint64_t added = 0;
    for (const Carry *carry = pulling->carries; carry < pulling->carries + parts; carry++) {
        if (carry->present) {
            Scalar sum = scalar_load(pulling->a.type, y->values, carry->row);
            sum = arithmetic->kernels->add(arithmetic->semiring.monoid, sum, carry->sum);
            scalar_store(sum, y->values, carry->row);
            added += !y->bitmap[carry->row];
            y->bitmap[carry->row] = 1;
        }
    }
    return added;
}

static Split split_rows_and_slots(const Run *run, const Pulling *pulling) {
    const View *a = &pulling->a;
    bool reads_only_offsets = pulling->arithmetic.is_constant && !a->bitmap && !pulling->x.bitmap;
    return split_steps(run, a->rows + a->slots, a->rows + (reads_only_offsets ? 0 : a->slots));
}

Matrix *cpu_spmv(Run *run, const Spmv *spmv) {
    SCOPED_DRAFT y = {0};
    Pulling pulling = {.y = &y};
    if (!matrix_view(run, spmv->a, READ_ENTRIES, &pulling.a) ||
        !matrix_view(run, spmv->x, READ_ENTRIES, &pulling.x) ||
        (spmv->mask && !matrix_view(run, spmv->mask, READ_PATTERN, &pulling.mask)) ||
        !draft_dense(run, &y, FORMAT_BITMAP, 1, spmv->a->rows, content_valued(spmv->a->type))) {
        return NULL;
    }
    pulling.arithmetic = arithmetic_bind(spmv->semiring, &pulling.a, &pulling.x);
    pulling.pull = (Pull){.a = &pulling.a,
                          .x = &pulling.x,
                          .mask = spmv->mask ? &pulling.mask : NULL,
                          .complement = spmv->complement};
    run_note_kernel(run, "spmv_pull");
    Split split = split_rows_and_slots(run, &pulling);
    SCOPED_MEMORY Carry *carries = memory_zeroed(run, split.parts, sizeof *carries);
    pulling.carries = carries;
    uint64_t entries = 0;
    if (!carries || !parts_sum(run, split, pull_part, &pulling, &entries)) {
        return NULL;
    }
    return draft_finish_bitmap(&y, entries + add_carries(&pulling, split.parts));
}
