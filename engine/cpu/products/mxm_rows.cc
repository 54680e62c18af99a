// C = A B by rows (Gustavson's method), outside a mask if there is one.
//
// The products of each row are counted first, and the rows cut into tasks of equal work. A row
// that is too much for one task is cut by columns, which leaves the order of each sum alone. Then
// one pass counts C's entries and a second writes them; a reduction needs only one.
#include <inttypes.h>

#include "engine/cpu/passes.h"

extern "C" {
#include "engine/cpu/products/accumulator.h"
}

enum { STEPS_PER_PRODUCT = 4, PRODUCTS_PER_SEARCH = 4 };

// Whole rows, or some columns of one row.
struct RowTask {
    Span positions;
    Span cols;
};

struct Multiplication {
    Run *run;
    Pool *pool;
    RowProduct product;
    uint64_t *products; // For each stored row of A.
    uint64_t total_products;
    uint64_t most_products; // In one row.
    uint64_t least_entries; // A bound for C, before the mask.

    RowTask *tasks;
    Split split; // A part for each task.
    Accumulator **accumulators;
};

// C's `least_entries` follow from each row having at least those of its longest row of B.
static bool measure_rows(Multiplication *job) {
    const View *a = &job->product.a;
    job->products =
        static_cast<uint64_t *>(pool_zeroed(job->pool, a->stored_rows, sizeof(uint64_t)));
    job->least_entries = sum_parts(job->run, split_items(job->run, a->slots), [=](Part part) {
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
    });
    if (!ok(job->run)) {
        return false;
    }
    for (uint32_t position = 0; position < a->stored_rows; position++) {
        job->total_products += job->products[position];
        job->most_products = max_u64(job->most_products, job->products[position]);
        job->product.longest_sum = max_u64(job->product.longest_sum, view_row_length(a, position));
    }
    return true;
}

// Every piece searches each of the row's rows of B, so short ones are not worth cutting up.
static uint64_t pieces_for_row(const Multiplication *job, uint32_t position, int threads) {
    uint64_t products = job->products[position];
    uint64_t fair_share = job->total_products / threads + 1;
    if (2 * products <= fair_share) {
        return 1;
    }
    uint64_t searches = view_row_length(&job->product.a, position);
    uint64_t pieces = min_u64(2 * products / fair_share, products / searches / PRODUCTS_PER_SEARCH);
    return max_u64(min_u64(pieces, threads), 1);
}

static bool cut_into_tasks(Multiplication *job, bool may_cut_rows) {
    uint32_t rows = job->product.a.stored_rows;
    uint64_t cols = job->product.b.cols;
    uint64_t work = job->total_products + rows;
    Split even = split_steps(job->run, work, work * STEPS_PER_PRODUCT);
    // Cut rows come to at most two pieces a thread, and each may end the task before it early.
    job->tasks = static_cast<RowTask *>(
        pool_allocate(job->pool, even.parts + 4 * even.threads, sizeof(RowTask)));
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
                job->tasks[count++] = {{position, position + 1}, range};
            }
            room = pieces > 1 ? 0 : even.part_size;
        }
        job->tasks[count - 1].positions.end = position + 1;
        room -= min_u64(room, job->products[position] + 1);
    }
    if (count == 0) {
        job->tasks[count++] = {{0, 0}, {0, cols}};
    }
    job->split = split_into(count, count, even.threads);
    return true;
}

static bool prepare_accumulators(Multiplication *job) {
    RowProduct *product = &job->product;
    uint64_t cols = product->b.cols;
    uint64_t threads = job->split.threads;
    product->widest_row = min_u64(min_u64(job->most_products, cols), product->b.slots);
    product->is_direct =
        cols <= 4 * uint64_t{product->widest_row} ||
        (cols * threads <= 4 * job->total_products && cols <= 4 * product->b.slots);
    job->accumulators =
        static_cast<Accumulator **>(pool_zeroed(job->pool, threads, sizeof(void *)));
    return job->accumulators != nullptr;
}

// Adds up what `work` returns for each piece of a part's task, with the thread's accumulator.
template <class Work> static uint64_t sum_pieces(const Multiplication *job, Part part, Work work) {
    const RowTask &task = job->tasks[part.index];
    Accumulator *&accumulator = job->accumulators[part.thread];
    if (!accumulator) {
        accumulator = accumulator_create(job->pool, &job->product);
    }
    uint64_t total = 0;
    for (uint32_t position = task.positions.begin; position < task.positions.end && ok(job->run);
         position++) {
        total += work(accumulator, RowPiece{position, task.cols, job->products[position]});
    }
    return total;
}

static bool check_fits(const Multiplication *job, uint64_t entries) {
    uint64_t entry_size = sizeof(uint32_t);
    const Arithmetic *arithmetic = &job->product.arithmetic;
    entry_size += arithmetic->one_product_decides ? 0 : type_size(arithmetic->signature.output);
    uint64_t budget = job->run->device->budget;
    return entries <= budget / entry_size ||
           fail(run_oversized_error(job->run), STATUS_NO_MEMORY,
                "the product has at least %" PRIu64 " entries of %" PRIu64 " bytes, and the memory "
                "budget is %" PRIu64 " bytes; give it a `mask`, `reduce` or `keep_per_row`",
                entries, entry_size, budget);
}

static Matrix *keep_product(Multiplication *job, const Product *product) {
    Run *run = job->run;
    uint64_t masked = product->mask ? product->mask->entries : 0;
    if (job->product.keep.count > 0 || (product->mask && !product->complement)) {
        job->least_entries = 0;
    }
    if (!check_fits(job, job->least_entries - min_u64(masked, job->least_entries))) {
        return nullptr;
    }
    job->split.progress_to = 0.25;
    uint64_t counted = 0;
    PartStarts tasks(run, job->split, [&](Part part) {
        uint64_t entries = sum_pieces(job, part, accumulator_count);
        check_fits(job, __atomic_add_fetch(&counted, entries, __ATOMIC_RELAXED));
        return entries;
    });
    const Arithmetic &arithmetic = job->product.arithmetic;
    Content content = arithmetic.one_product_decides ? Content{false, arithmetic.constant}
                                                     : content_valued(arithmetic.signature.output);
    SCOPED_DRAFT c = {};
    if (!ok(run) ||
        !draft_entries(run, &c, product->a->rows, product->b->cols, tasks.total(), content) ||
        !draft_offsets(run, &c, product->a)) {
        return nullptr;
    }
    offset_store(c.offsets, c.matrix->wide_offsets, 0, 0);
    size_t size = type_size(c.matrix->type);
    tasks.each([=](Part part, Span out) {
        sum_pieces(job, part, [&](Accumulator *accumulator, RowPiece piece) {
            void *values = c.values ? static_cast<char *>(c.values) + out.begin * size : nullptr;
            out.begin += accumulator_write(accumulator, piece, c.indices + out.begin, values);
            if (piece.cols.end == job->product.b.cols) {
                offset_store(c.offsets, c.matrix->wide_offsets, piece.position + 1, out.begin);
            }
            return 0;
        });
    });
    return ok(run) ? draft_finish(&c) : nullptr;
}

static Matrix *reduce_product(Multiplication *job, Type type) {
    SCOPED_DRAFT sums = {};
    draft_dense(job->run, &sums, FORMAT_BITMAP, 1, job->product.a.stored_rows,
                content_valued(type));
    job->split.progress_to = 1;
    uint64_t entries = sum_parts(job->run, job->split, [=](Part part) {
        return sum_pieces(job, part, [&](Accumulator *accumulator, RowPiece piece) {
            Scalar sum;
            sums.bitmap[piece.position] = accumulator_sum(accumulator, piece, &sum) > 0;
            scalar_store(sum, sums.values, piece.position);
            return sums.bitmap[piece.position];
        });
    });
    return ok(job->run) ? draft_finish_bitmap(&sums, entries) : nullptr;
}

Matrix *cpu_mxm_rows(Run *run, const Product *product) {
    SCOPED_POOL pool = {run, nullptr};
    Multiplication job = {};
    job.run = run;
    job.pool = &pool;
    RowProduct *rows = &job.product;
    rows->a = view_of(run, product->a, READ_ENTRIES);
    rows->b = view_of(run, product->b, READ_ENTRIES | READ_LOOKUP);
    rows->mask = view_of(run, product->mask, READ_PATTERN | READ_LOOKUP);
    rows->has_mask = product->mask != nullptr;
    rows->complement = product->complement;
    bool is_reduced = product->reduce != REDUCE_NONE;
    bool may_cut_rows = !is_reduced && product->keep.count == 0;
    if (!measure_rows(&job) || !cut_into_tasks(&job, may_cut_rows) || !prepare_accumulators(&job)) {
        return nullptr;
    }
    rows->arithmetic = arithmetic_bind(product->signature, &rows->a, &rows->b);
    if (product->keep.count < rows->widest_row) {
        rows->keep = product->keep;
    }
    run_note_kernel(run, rows->is_direct ? "rows_direct" : "rows_hash");
    return is_reduced ? reduce_product(&job, product->signature.output)
                      : keep_product(&job, product);
}
