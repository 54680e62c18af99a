/* C = A B for a sparse A and a dense B. A's rows and slots are cut into even parts, as for an SpMV.
 * A part takes the rows that begin in it, but of a row that is longer than a part only its own
 * slots: the others leave carries, which are added in order, so every run gives the same bits. */
#include "engine/cpu/assemble.h"
#include "engine/cpu/operations.h"
#include "engine/cpu/products/spmv_plan.h"
#include "engine/cpu/products/whole_rows.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/device/pool.h"
#include "engine/matrix/build.h"

/* A vector instruction takes several columns in one step. */
enum { COLUMNS_PER_STEP = 4, LEAST_CUT_ROW = 1024 };

typedef struct {
    Pool *pool;
    View a;
    View b;
    Arithmetic arithmetic;
    const DenseLoops *loops;
    size_t value_size;
    Split split;
    RowCarry *carries;
    Draft *c;
} Spmm;

static bool is_cut(const Spmm *job, uint64_t row) {
    return view_row_length(&job->a, row) > max_u64(job->split.part_size, LEAST_CUT_ROW);
}

static void leave_carry(const Spmm *job, uint64_t row, Span slots, RowCarry *carry) {
    carry->row = row;
    carry->sums = pool_allocate(job->pool, job->b.cols, job->value_size);
    carry->present = pool_allocate(job->pool, job->b.cols, 1);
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

Matrix *cpu_spmm(Run *run, const Product *product) {
    SCOPED_DRAFT c = {0};
    Type type = product->signature.output;
    SCOPED_POOL pool = {.run = run};
    Spmm job = {.pool = &pool, .value_size = type_size(type), .c = &c};
    /* Reading all of B's bitmap pays if A has about as many entries as B has rows. */
    bool looks = product->b->format == FORMAT_BITMAP && product->a->entries >= product->b->rows / 8;
    SCOPED_MATRIX *on_whole_rows =
        looks ? entries_on_whole_rows(run, product->a, product->b) : NULL;
    if (failed(&run->error) ||
        !matrix_view(run, on_whole_rows ? on_whole_rows : product->a, READ_ENTRIES, &job.a) ||
        !matrix_view(run, product->b, READ_ENTRIES, &job.b)) {
        return NULL;
    }
    if (on_whole_rows) {
        job.b.format = FORMAT_FULL;
        job.b.bitmap = NULL;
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
    job.carries = pool_zeroed(&pool, job.split.parts, sizeof *job.carries);
    run_note_kernel(run, "spmm");
    uint64_t entries = 0;
    if (!job.carries || !parts_sum(run, job.split, multiply_part, &job, &entries)) {
        return NULL;
    }
    return finish_with_carries(run, &product->signature.semiring, job.carries, job.split.parts, &c,
                               job.b.cols, entries);
}
