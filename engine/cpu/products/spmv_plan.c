#include "engine/cpu/products/spmv_plan.h"

#include "engine/cpu/operations.h"
#include "engine/cpu/support/slots.h"
#include "engine/matrix/derived.h"

enum { CACHED_SLOTS = 1 << 20, WINDOW = 512, LONG_ROW = 48 };

Split spmv_split(const Run *run, const View *a) {
    return split_items(run, a->rows + a->slots);
}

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

SpmvPart spmv_piece(const View *a, Part part) {
    SpmvPart piece = {.whole = {rows_before(a, part.begin), rows_before(a, part.end)}};
    piece.slots = (Span){part.begin - piece.whole.begin, part.end - piece.whole.end};
    piece.has_head = piece.slots.begin < view_offset(a, piece.whole.begin);
    piece.has_tail =
        span_length(piece.whole) > 0 && piece.slots.end < view_offset(a, piece.whole.end);
    piece.whole.end -= piece.has_tail;
    return piece;
}

typedef struct {
    View a;
    uint32_t *order;
} Planning;

static uint64_t length_class(const View *a, uint64_t row) {
    return min_u64(view_row_length(a, row), LONG_ROW);
}

static uint64_t order_part(void *context, Part part) {
    const Planning *planning = context;
    const View *a = &planning->a;
    Span rows = spmv_piece(a, part).whole;
    for (uint64_t begin = rows.begin; begin < rows.end; begin += WINDOW) {
        uint64_t end = min_u64(begin + WINDOW, rows.end);
        uint32_t places[LONG_ROW + 2] = {0};
        for (uint64_t row = begin; row < end; row++) {
            places[length_class(a, row) + 1]++;
        }
        for (int length = 0; length < LONG_ROW; length++) {
            places[length + 1] += places[length];
        }
        for (uint64_t row = begin; row < end; row++) {
            planning->order[begin + places[length_class(a, row)]++] = (uint32_t)(row - rows.begin);
        }
    }
    return 0;
}

static bool build_order(Run *run, Matrix *pattern, const void *argument, Derived *derived) {
    (void)argument;
    Planning planning;
    derived->parts[0] = buffer_create(run, pattern->rows, sizeof *planning.order);
    if (!derived->parts[0] || !matrix_view(run, pattern, READ_ROWS, &planning.a)) {
        return false;
    }
    planning.order = buffer_data(derived->parts[0]);
    return parts_run(run, spmv_split(run, &planning.a), order_part, &planning);
}

bool spmv_plan(Run *run, Matrix *matrix, const uint32_t **order) {
    *order = NULL;
    if (matrix->rows + matrix->entries > CACHED_SLOTS) {
        return true;
    }
    SCOPED_MATRIX *pattern = matrix_pattern(run, matrix);
    DerivedKey key = {.name = "spmv_plan"};
    const Derived *plan = pattern ? derive(run, pattern, key, build_order, NULL) : NULL;
    *order = plan ? buffer_read(run, plan->parts[0]) : NULL;
    return *order != NULL;
}

bool cpu_plan_spmv(Run *run, Matrix *matrix) {
    const uint32_t *order = NULL;
    return spmv_plan(run, matrix, &order);
}
