/* C = A B for a sparse A and a dense B. A's rows and slots are cut into even parts, as for an SpMV.
 * A part takes the rows that begin in it, but of a row that is longer than a part only its own
 * slots: the others leave carries, which are added in order, so every run gives the same bits. */
#include "engine/cpu/assemble.h"
#include "engine/cpu/operations.h"
#include "engine/cpu/products/spmv_plan.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/matrix/build.h"

/* A vector instruction takes several columns in one step. */
enum { COLUMNS_PER_STEP = 4, LEAST_CUT_ROW = 1024 };

/* One part's sums for a row that began in an earlier part. */
typedef struct {
    uint64_t row;
    void *sums; /* NULL if the part has no carry. */
    uint8_t *present;
} RowCarry;

typedef struct {
    Run *run;
    View a;
    View b;
    Arithmetic arithmetic;
    const DenseLoops *loops;
    size_t value_size;
    Split split;
    RowCarry *carries;
    Draft *c;
} Spmm;

static void spmm_free(Spmm *job) {
    for (uint64_t part = 0; job->carries && part < job->split.parts; part++) {
        memory_free(job->carries[part].sums);
        memory_free(job->carries[part].present);
    }
    memory_free(job->carries);
}

static bool is_cut(const Spmm *job, uint64_t row) {
    return view_row_length(&job->a, row) > max_u64(job->split.part_size, LEAST_CUT_ROW);
}

static void leave_carry(const Spmm *job, uint64_t row, Span slots, RowCarry *carry) {
    carry->row = row;
    carry->sums = memory_allocate(job->run, job->b.cols, job->value_size);
    carry->present = memory_allocate(job->run, job->b.cols, 1);
    if (carry->sums && carry->present) {
        DenseRows rows = {{row, row + 1}, slots, carry->sums, carry->present};
        job->loops->rows(&job->arithmetic, &rows);
    }
}

/* Returns the entries that it wrote. */
static uint64_t multiply_part(void *context, Part part) {
    const Spmm *job = context;
    SpmvPart piece = spmv_piece(&job->a, part);
    if (piece.has_head && is_cut(job, piece.whole.begin - 1)) {
        leave_carry(job, piece.whole.begin - 1, piece.slots, &job->carries[part.index]);
    }
    Span rows = {piece.whole.begin, piece.whole.end + piece.has_tail};
    bool ends_early = piece.has_tail && is_cut(job, piece.whole.end);
    Span cells = {rows.begin * job->b.cols, rows.end * job->b.cols};
    uint8_t *bitmap = job->c->bitmap;
    DenseRows task = {
        .rows = rows,
        .slots = {0, ends_early ? piece.slots.end : job->a.slots},
        .sums = (char *)job->c->values + cells.begin * job->value_size,
        .present = bitmap ? bitmap + cells.begin : NULL,
    };
    job->loops->rows(&job->arithmetic, &task);
    return bitmap ? count_set(bitmap, cells.begin, cells.end) : span_length(cells);
}

/* Adds the carries of these parts, which are of one row, and counts the entries that they add. */
static bool add_to_row(const Spmm *job, Span parts, uint64_t *entries) {
    Signature signature = job->arithmetic.signature;
    uint64_t count = span_length(parts);
    SCOPED_MEMORY void *column = memory_allocate(job->run, count + 1, job->value_size);
    if (!column) {
        return false;
    }
    const Draft *c = job->c;
    for (uint64_t col = 0; col < job->b.cols; col++) {
        uint64_t cell = job->carries[parts.begin].row * job->b.cols + col;
        bool is_present = false;
        /* A sum with no term holds the identity. */
        value_copy(column, count, c->values, cell, job->value_size);
        for (uint64_t i = 0; i < count; i++) {
            const RowCarry *carry = &job->carries[parts.begin + i];
            value_copy(column, i, carry->sums, col, job->value_size);
            is_present |= carry->present[col];
        }
        Scalar sum = values_fold(signature.semiring.monoid, signature.output, column, NULL,
                                 (Span){0, count + 1});
        scalar_store(sum, c->values, cell);
        if (c->bitmap && is_present && !c->bitmap[cell]) {
            c->bitmap[cell] = 1;
            ++*entries;
        }
    }
    return true;
}

static bool add_carries(const Spmm *job, uint64_t *entries) {
    const RowCarry *carries = job->carries;
    for (uint64_t part = 0; part < job->split.parts;) {
        Span of_row = {part, part};
        while (of_row.end < job->split.parts && carries[of_row.end].sums &&
               carries[of_row.end].row == carries[part].row) {
            of_row.end++;
        }
        if (of_row.end > part && !add_to_row(job, of_row, entries)) {
            return false;
        }
        part = max_u64(of_row.end, part + 1);
    }
    return true;
}

Matrix *cpu_spmm(Run *run, const Product *product) {
    SCOPED_DRAFT c = {0};
    Type type = product->signature.output;
    CLEANUP(spmm_free) Spmm job = {.run = run, .value_size = type_size(type), .c = &c};
    if (!matrix_view(run, product->a, READ_ENTRIES, &job.a) ||
        !matrix_view(run, product->b, READ_ENTRIES, &job.b)) {
        return NULL;
    }
    job.arithmetic = arithmetic_bind(product->signature, &job.a, &job.b);
    job.loops = dense_loops(&job.arithmetic);
    Format format = job.b.bitmap || view_has_empty_row(&job.a) ? FORMAT_BITMAP : FORMAT_FULL;
    if (!draft_dense(run, &c, format, job.a.rows, job.b.cols, content_valued(type))) {
        return NULL;
    }
    uint64_t items = spmv_split(run, &job.a).items;
    job.split = split_steps(run, items, items * divide_up(job.b.cols, COLUMNS_PER_STEP));
    job.split.progress_to = 1;
    job.carries = memory_zeroed(run, job.split.parts, sizeof *job.carries);
    run_note_kernel(run, "spmm");
    uint64_t entries = 0;
    if (!job.carries || !parts_sum(run, job.split, multiply_part, &job, &entries) ||
        !add_carries(&job, &entries)) {
        return NULL;
    }
    return draft_finish_bitmap(&c, entries);
}
