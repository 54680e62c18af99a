/* C = A B by rows (Gustavson's method), outside a mask if there is one.
 *
 * The products of each row are counted first, and the rows cut into tasks of equal work. A row
 * that is too much for one task is cut by columns, which leaves the order of each sum alone. Then
 * one pass counts C's entries and a second writes them; a reduction needs only one. */
#include <inttypes.h>

#include "engine/cpu/assemble.h"
#include "engine/cpu/operations.h"
#include "engine/cpu/products/kept_row.h"
#include "engine/cpu/support/slots.h"

enum { STEPS_PER_PRODUCT = 4, PRODUCTS_PER_SEARCH = 4 };

/* Whole rows, or some columns of one row. */
typedef struct {
    Span positions;
    Span cols;
} RowTask;

typedef struct {
    Run *run;
    RowProduct product;
    KeepPerRow keep;
    uint64_t *products; /* For each stored row of A. */
    uint64_t total_products;
    uint64_t most_products; /* In one row. */
    uint64_t least_entries; /* A bound for C, before the mask. */

    RowTask *tasks;
    Split split; /* A part for each task. */
    Accumulator **accumulators;

    uint64_t entries_so_far;
    const uint64_t *starts;
    Draft *draft;
} Multiplication;

static void multiplication_free(Multiplication *job) {
    for (int thread = 0; job->accumulators && thread < job->split.threads; thread++) {
        accumulator_free(job->accumulators[thread]);
    }
    memory_free(job->accumulators);
    memory_free(job->tasks);
    memory_free(job->products);
}

/* Returns a bound on C's entries: a row has at least those of its longest row of B. */
static uint64_t count_products(void *context, Part part) {
    const Multiplication *job = context;
    const View *a = &job->product.a;
    Cursor cursor = cursor_on(a);
    uint64_t least_entries = 0;
    for (uint64_t slot = part.begin; slot < part.end;) {
        cursor_move(&cursor, slot);
        bool starts_row = slot == cursor.span.begin;
        uint64_t products = 0;
        uint64_t longest = 0;
        for (; slot < min_u64(cursor.span.end, part.end); slot++) {
            uint64_t length = span_length(view_row(&job->product.b, a->indices[slot]));
            products += length;
            longest = max_u64(longest, length);
        }
        __atomic_fetch_add(&job->products[cursor.position], products, __ATOMIC_RELAXED);
        least_entries += starts_row ? longest : 0;
    }
    return least_entries;
}

static bool measure_rows(Multiplication *job) {
    const View *a = &job->product.a;
    job->products = memory_zeroed(job->run, a->stored_rows, sizeof *job->products);
    if (!job->products || !parts_sum(job->run, split_items(job->run, a->slots), count_products, job,
                                     &job->least_entries)) {
        return false;
    }
    for (uint32_t position = 0; position < a->stored_rows; position++) {
        job->total_products += job->products[position];
        job->most_products = max_u64(job->most_products, job->products[position]);
        job->product.longest_sum = max_u64(job->product.longest_sum, view_row_length(a, position));
    }
    return true;
}

/* Every piece searches each of the row's rows of B, so short ones are not worth cutting up. */
static uint64_t pieces_for_row(const Multiplication *job, uint32_t position, int threads) {
    uint64_t products = job->products[position];
    uint64_t fair_share = job->total_products / (uint64_t)threads + 1;
    if (2 * products <= fair_share) {
        return 1;
    }
    uint64_t searches = view_row_length(&job->product.a, position);
    uint64_t pieces = min_u64(2 * products / fair_share, products / searches / PRODUCTS_PER_SEARCH);
    return max_u64(min_u64(pieces, (uint64_t)threads), 1);
}

static bool cut_into_tasks(Multiplication *job, bool may_cut_rows) {
    uint32_t rows = job->product.a.stored_rows;
    uint64_t cols = job->product.b.cols;
    uint64_t work = job->total_products + rows;
    Split even = split_steps(job->run, work, work * STEPS_PER_PRODUCT);
    /* Cut rows come to at most two pieces a thread, and each may end the task before it early. */
    job->tasks =
        memory_allocate(job->run, even.parts + 4 * (uint64_t)even.threads, sizeof(RowTask));
    if (!job->tasks) {
        return false;
    }
    uint64_t count = 0;
    uint64_t room = 0;
    for (uint32_t position = 0; position < rows; position++) {
        uint64_t pieces = may_cut_rows ? pieces_for_row(job, position, even.threads) : 1;
        if (pieces > 1 || room == 0) {
            for (uint64_t piece = 0; piece < pieces; piece++) {
                Span range = {cols * piece / pieces, cols * (piece + 1) / pieces};
                job->tasks[count++] = (RowTask){{position, position + 1}, range};
            }
            room = pieces > 1 ? 0 : even.part_size;
        }
        job->tasks[count - 1].positions.end = position + 1;
        room -= min_u64(room, job->products[position] + 1);
    }
    if (count == 0) {
        job->tasks[count++] = (RowTask){{0, 0}, {0, cols}};
    }
    job->split = split_into(count, count, even.threads);
    return true;
}

static bool prepare_accumulators(Multiplication *job) {
    RowProduct *product = &job->product;
    uint64_t cols = product->b.cols;
    uint64_t threads = (uint64_t)job->split.threads;
    product->widest_row = (uint32_t)min_u64(min_u64(job->most_products, cols), product->b.slots);
    product->is_direct =
        cols <= 4 * (uint64_t)product->widest_row ||
        (cols * threads <= 4 * job->total_products && cols <= 4 * product->b.slots);
    job->accumulators = memory_zeroed(job->run, threads, sizeof(Accumulator *));
    return job->accumulators != NULL;
}

static Accumulator *accumulator_for(const Multiplication *job, int thread) {
    if (!job->accumulators[thread]) {
        job->accumulators[thread] = accumulator_create(job->run, &job->product);
    }
    return job->accumulators[thread];
}

static RowPiece piece_of(const Multiplication *job, const RowTask *task, uint64_t position) {
    return (RowPiece){(uint32_t)position, task->cols, job->products[position]};
}

static Content product_content(const RowProduct *product) {
    const Arithmetic *arithmetic = &product->arithmetic;
    if (!arithmetic->one_product_decides) {
        return content_valued(arithmetic->signature.output);
    }
    return (Content){false, arithmetic->constant};
}

static bool check_fits(const Multiplication *job, uint64_t entries) {
    uint64_t entry_size = sizeof(uint32_t);
    const Arithmetic *arithmetic = &job->product.arithmetic;
    entry_size += arithmetic->one_product_decides ? 0 : type_size(arithmetic->signature.output);
    uint64_t budget = job->run->device->budget;
    return entries <= budget / entry_size ||
           fail(&job->run->error, STATUS_NO_MEMORY,
                "the product has at least %" PRIu64 " entries of %" PRIu64 " bytes, and the memory "
                "budget is %" PRIu64 " bytes; give it a `mask`, `reduce` or `keep_per_row`",
                entries, entry_size, budget);
}

static uint64_t count_task(void *context, Part part) {
    Multiplication *job = context;
    const RowTask *task = &job->tasks[part.index];
    Accumulator *accumulator = accumulator_for(job, part.thread);
    uint64_t entries = 0;
    for (uint64_t position = task->positions.begin;
         position < task->positions.end && !failed(&job->run->error); position++) {
        uint64_t length = accumulator_count(accumulator, piece_of(job, task, position));
        entries += job->keep.count > 0 ? min_u64(length, job->keep.count) : length;
    }
    check_fits(job, __atomic_add_fetch(&job->entries_so_far, entries, __ATOMIC_RELAXED));
    return entries;
}

static uint64_t write_task(void *context, Part part) {
    const Multiplication *job = context;
    const RowTask *task = &job->tasks[part.index];
    const Draft *draft = job->draft;
    Accumulator *accumulator = accumulator_for(job, part.thread);
    size_t size = type_size(draft->matrix->type);
    uint64_t out = job->starts[part.index];
    CLEANUP(kept_row_free) KeptRow kept = {0};
    if (job->keep.count > 0 && !kept_row_allocate(job->run, &kept, &job->product, job->keep)) {
        return 0;
    }
    for (uint64_t position = task->positions.begin;
         position < task->positions.end && !failed(&job->run->error); position++) {
        void *values = draft->values ? (char *)draft->values + out * size : NULL;
        uint32_t *indices = draft->indices + out;
        RowPiece piece = piece_of(job, task, position);
        out += job->keep.count > 0 ? kept_row_write(&kept, accumulator, piece, indices, values)
                                   : accumulator_write(accumulator, piece, indices, values);
        if (task->cols.end == job->product.b.cols) {
            offset_store(draft->offsets, draft->matrix->wide_offsets, position + 1, out);
        }
    }
    return 0;
}

static Matrix *keep_product(Multiplication *job, const Product *product) {
    Run *run = job->run;
    uint64_t masked = product->mask ? product->mask->entries : 0;
    if (job->keep.count > 0 || (product->mask && !product->complement)) {
        job->least_entries = 0;
    }
    if (!check_fits(job, job->least_entries - min_u64(masked, job->least_entries))) {
        return NULL;
    }
    Split counting = job->split;
    Split writing = job->split;
    counting.progress_to = writing.progress_from = 0.25;
    writing.progress_to = 1;
    SCOPED_MEMORY uint64_t *starts = parts_scan(run, counting, count_task, job);
    if (!starts ||
        !draft_entries(run, job->draft, product->a->rows, product->b->cols, starts[counting.parts],
                       product_content(&job->product)) ||
        !draft_offsets(run, job->draft, product->a)) {
        return NULL;
    }
    offset_store(job->draft->offsets, job->draft->matrix->wide_offsets, 0, 0);
    job->starts = starts;
    bool done = parts_run(run, writing, write_task, job);
    job->starts = NULL;
    return done ? draft_finish(job->draft) : NULL;
}

static uint64_t sum_task(void *context, Part part) {
    const Multiplication *job = context;
    const RowTask *task = &job->tasks[part.index];
    Accumulator *accumulator = accumulator_for(job, part.thread);
    uint64_t entries = 0;
    for (uint64_t position = task->positions.begin;
         position < task->positions.end && !failed(&job->run->error); position++) {
        Scalar sum;
        bool present = accumulator_sum(accumulator, piece_of(job, task, position), &sum) > 0;
        scalar_store(sum, job->draft->values, position);
        job->draft->bitmap[position] = present;
        entries += present;
    }
    return entries;
}

static Matrix *reduce_product(Multiplication *job, const Product *product) {
    Run *run = job->run;
    const View *a = &job->product.a;
    uint64_t entries = 0;
    job->split.progress_to = 1;
    Content content = content_valued(product->signature.output);
    if (!draft_dense(run, job->draft, FORMAT_BITMAP, 1, a->stored_rows, content) ||
        !parts_sum(run, job->split, sum_task, job, &entries)) {
        return NULL;
    }
    return draft_finish_bitmap(job->draft, entries);
}

Matrix *cpu_mxm_rows(Run *run, const Product *product) {
    SCOPED_DRAFT draft = {0};
    CLEANUP(multiplication_free) Multiplication job = {.run = run, .draft = &draft};
    RowProduct *rows = &job.product;
    rows->has_mask = product->mask != NULL;
    rows->complement = product->complement;
    if (!matrix_view(run, product->a, READ_ENTRIES, &rows->a) ||
        !matrix_view(run, product->b, READ_ENTRIES | READ_LOOKUP, &rows->b) ||
        (product->mask &&
         !matrix_view(run, product->mask, READ_PATTERN | READ_LOOKUP, &rows->mask))) {
        return NULL;
    }
    rows->arithmetic = arithmetic_bind(product->signature, &rows->a, &rows->b);
    bool is_reduced = product->reduce != REDUCE_NONE;
    bool may_cut_rows = !is_reduced && product->keep.count == 0;
    if (!measure_rows(&job) || !cut_into_tasks(&job, may_cut_rows) || !prepare_accumulators(&job)) {
        return NULL;
    }
    if (product->keep.count < rows->widest_row) {
        job.keep = product->keep;
    }
    run_note_kernel(run, rows->is_direct ? "rows_direct" : "rows_hash");
    return is_reduced ? reduce_product(&job, product) : keep_product(&job, product);
}
