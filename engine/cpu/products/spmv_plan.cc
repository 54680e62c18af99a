#include <numeric>

#include "engine/cpu/passes.h"

extern "C" {
#include "engine/cpu/products/spmv_plan.h"
#include "engine/matrix/derived.h"
}

enum { CACHED_SLOTS = 1 << 20, WINDOW = 512, LONG_ROW = 48 };

// An eighth of the smallest part of an SpMV. Each cut row costs a carry, which one thread must then
// fetch from the caches of others.
enum { LONGEST_UNCUT_ROW = 512 };

Split spmv_split(const Run *run, const View *a) {
    return split_items(run, a->rows + a->slots);
}

// The rows that come before this place in the sequence. The rest of what does are slots.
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

// The slots before a cut, which moves to the end of a short row that it falls in.
static uint64_t slots_before(const View *a, uint64_t place, uint64_t rows) {
    bool is_in_short_row = rows > 0 && view_row_length(a, rows - 1) <= LONGEST_UNCUT_ROW;
    return is_in_short_row ? view_offset(a, rows) : place - rows;
}

SpmvPart spmv_piece(const View *a, Part part) {
    SpmvPart piece;
    piece.whole = {rows_before(a, part.begin), rows_before(a, part.end)};
    piece.slots = {slots_before(a, part.begin, piece.whole.begin),
                   slots_before(a, part.end, piece.whole.end)};
    piece.has_head = piece.slots.begin < view_offset(a, piece.whole.begin);
    piece.has_tail =
        span_length(piece.whole) > 0 && piece.slots.end < view_offset(a, piece.whole.end);
    piece.whole.end -= piece.has_tail;
    return piece;
}

// A float sum made this way gathers an error at each level, and not at each term.
static Scalar fold_in_pairs(const Semiring *semiring, Scalar *terms, uint64_t count) {
    for (uint64_t distance = 1; distance < count; distance *= 2) {
        for (uint64_t i = 0; i + distance < count; i += 2 * distance) {
            scalar_add_to(semiring, &terms[i], &terms[i + distance]);
        }
    }
    return terms[0];
}

Matrix *finish_with_carries(Run *run, const Semiring *semiring, const RowCarry *carries,
                            uint64_t parts, Draft *result, uint64_t width, uint64_t entries) {
    Type type = result->matrix->type;
    // The first part has no carry, which leaves room for the row's own sum.
    SCOPED_MEMORY Scalar *terms = parts > 1 ? allocate<Scalar>(run, parts) : nullptr;
    for (uint64_t first = 1, count = 0; terms && first < parts; first += max_u64(count, 1)) {
        const RowCarry *of_row = carries + first;
        count = 0;
        while (first + count < parts && of_row[count].sums && of_row[count].row == of_row->row) {
            count++;
        }
        for (uint64_t col = 0; count > 0 && col < width; col++) {
            uint64_t cell = of_row->row * width + col;
            bool is_present = false;
            for (uint64_t i = 0; i < count; i++) { // A sum with no term holds the identity.
                terms[i] = scalar_load(type, of_row[i].sums, col);
                is_present |= of_row[i].present[col];
            }
            terms[count] = scalar_load(type, result->values, cell);
            scalar_store(fold_in_pairs(semiring, terms, count + 1), result->values, cell);
            if (is_present && result->bitmap && !result->bitmap[cell]) {
                result->bitmap[cell] = 1;
                entries++;
            }
        }
    }
    return ok(run) ? draft_finish_bitmap(result, entries) : nullptr;
}

static uint64_t length_class(const View *a, uint64_t row) {
    return min_u64(view_row_length(a, row), LONG_ROW);
}

static void order_rows(const View *a, Span rows, uint32_t *order) {
    for (uint64_t begin = rows.begin; begin < rows.end; begin += WINDOW) {
        uint64_t end = min_u64(begin + WINDOW, rows.end);
        uint32_t places[LONG_ROW + 2] = {0};
        for (uint64_t row = begin; row < end; row++) {
            places[length_class(a, row) + 1]++;
        }
        std::partial_sum(places, places + LONG_ROW + 1, places);
        for (uint64_t row = begin; row < end; row++) {
            order[begin + places[length_class(a, row)]++] = row - rows.begin;
        }
    }
}

static bool build_order(Run *run, Matrix *pattern, const void *, Derived *derived) {
    Array<uint32_t> order(run, pattern->rows);
    View a = view_of(run, pattern, READ_ROWS);
    each_part(run, spmv_split(run, &a),
              [&](Part part) { order_rows(&a, spmv_piece(&a, part).whole, order.data()); });
    derived->parts[0] = order.release();
    return ok(run);
}

bool spmv_plan(Run *run, Matrix *matrix, const uint32_t **order) {
    *order = nullptr;
    if (matrix->rows + matrix->entries > CACHED_SLOTS) {
        return true;
    }
    SCOPED_MATRIX *pattern = matrix_pattern(run, matrix);
    DerivedKey key = {"spmv_plan", {}};
    const Derived *plan = pattern ? derive(run, pattern, key, build_order, nullptr) : nullptr;
    *order = plan ? read_as<uint32_t>(run, plan->parts[0]) : nullptr;
    return *order != nullptr;
}

bool cpu_plan_spmv(Run *run, Matrix *matrix) {
    const uint32_t *order = nullptr;
    return spmv_plan(run, matrix, &order);
}
