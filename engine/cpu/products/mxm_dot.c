/* C<M> = A B', a dot product for each entry of the mask.
 *
 * A dot product is cheapest when its longer row is the owner (dot.h), since only the other is
 * read. So the mask is walked twice: by rows, for the entries whose row of A is the longer, and
 * then by columns, for the rest. If the product is symmetric, the second walk's entries mirror the
 * first's and are not computed again. If the rows' lengths are alike, one walk does everything. */
#include "engine/cpu/assemble.h"
#include "engine/cpu/operations.h"
#include "engine/cpu/products/dot.h"
#include "engine/cpu/reorder.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"
#include "engine/device/pool.h"

enum { SAMPLES = 256, LEAST_ENTRIES_PER_SAMPLE = 128, SHORT_ROW = 16, STEPS_PER_ENTRY = 16 };

typedef enum { WALK_ALL, WALK_ROWS, WALK_COLUMNS, WALK_MIRRORED } Walk;

typedef struct {
    Run *run;
    const Product *product;
    View a;
    View b;
    View mask;
    View by_column; /* transposed_slots of the mask, if the walk needs it. */
    bool uses_marks;
    Split split;

    /* The results. There is a cell for each slot of the mask, for each of its stored rows
     * (REDUCE_ROWS) or for each part (REDUCE_SCALAR). */
    void *sums;
    size_t value_size;
    uint8_t *present;

    Walk walk;
    Arithmetic arithmetic; /* With the walk's owners as the first operand. */
    Dotter **dotters;      /* One for each thread, made on first use. */
    Pool *pool;
} MaskedProduct;

/* Products that are bound for one cell, gathered so as to touch it once. */
typedef struct {
    uint64_t cell;
    bool present;
    Scalar sum;
} Subtotal;

static const Semiring *semiring_of_job(const MaskedProduct *job) {
    return &job->product->signature.semiring;
}

static void add_to_cell(const MaskedProduct *job, uint64_t cell, const Scalar *term) {
    values_add_atomically(semiring_of_job(job), job->sums, cell, term);
    __atomic_store_n(&job->present[cell], 1, __ATOMIC_RELAXED);
}

static void subtotal_flush(const MaskedProduct *job, Subtotal *subtotal) {
    if (subtotal->present) {
        add_to_cell(job, subtotal->cell, &subtotal->sum);
    }
    subtotal->present = false;
}

static void subtotal_add(const MaskedProduct *job, Subtotal *subtotal, uint64_t cell,
                         const Scalar *term) {
    if (cell != subtotal->cell) {
        subtotal_flush(job, subtotal);
    }
    if (subtotal->present) {
        scalar_add_to(semiring_of_job(job), &subtotal->sum, term);
    } else {
        *subtotal = (Subtotal){cell, true, *term};
    }
}

static void store_entry(const MaskedProduct *job, uint64_t slot, const Scalar *value) {
    value_copy(job->sums, slot, &value->as, 0, job->value_size);
    job->present[slot] = 1;
}

/* `cursor` and `slot` are in the walked matrix: the mask, or its transpose. */
static void record(const MaskedProduct *job, Part part, const Cursor *cursor, uint64_t slot,
                   const Scalar *value, Subtotal *subtotal) {
    uint32_t other = cursor->view->indices[slot];
    bool as_walked = job->walk != WALK_COLUMNS;
    bool transposed = !as_walked || (job->walk == WALK_MIRRORED && other != cursor->row);
    switch (job->product->reduce) {
    case REDUCE_NONE:
        if (as_walked) {
            store_entry(job, slot, value);
        }
        if (transposed) {
            store_entry(job, original_slot(&job->by_column, slot), value);
        }
        break;
    case REDUCE_ROWS:
        if (as_walked) {
            subtotal_add(job, subtotal, cursor->position, value);
        }
        if (transposed) {
            add_to_cell(job, view_position_of(&job->mask, other), value);
        }
        break;
    case REDUCE_SCALAR:
        for (int copy = 0; copy < as_walked + transposed; copy++) {
            subtotal_add(job, subtotal, part.index, value);
        }
    }
}

static inline bool walk_takes(Walk walk, uint32_t owner, uint64_t owner_length, uint32_t other,
                              uint64_t other_length) {
    /* Short rows count as equal, which makes the answer easy to predict along a row. */
    owner_length = max_u64(owner_length, SHORT_ROW);
    other_length = max_u64(other_length, SHORT_ROW);
    if (walk == WALK_ALL || owner_length != other_length) {
        return walk == WALK_ALL || owner_length > other_length;
    }
    return walk == WALK_ROWS || (walk == WALK_MIRRORED && owner >= other);
}

static Dotter *dotter_for(const MaskedProduct *job, int thread) {
    if (job->dotters[thread]) {
        return job->dotters[thread];
    }
    Dotter *dotter = pool_zeroed(job->pool, 1, sizeof *dotter);
    if (!dotter) {
        return NULL;
    }
    job->dotters[thread] = dotter;
    dotter->owners = job->walk == WALK_COLUMNS ? &job->b : &job->a;
    dotter->others = job->walk == WALK_COLUMNS ? &job->a : &job->b;
    dotter->arithmetic = &job->arithmetic;
    if (job->uses_marks) {
        dotter->marks = pool_zeroed(job->pool, job->a.cols, sizeof *dotter->marks);
    }
    if (job->uses_marks && dotter->owners->values) {
        dotter->places = pool_allocate(job->pool, job->a.cols, sizeof *dotter->places);
    }
    return failed(&job->run->error) ? NULL : dotter;
}

static uint64_t walk_part(void *context, Part part) {
    const MaskedProduct *job = context;
    Dotter *dotter = dotter_for(job, part.thread);
    if (!dotter) {
        return 0;
    }
    const View *walked = job->walk == WALK_COLUMNS ? &job->by_column : &job->mask;
    Cursor cursor = cursor_on(walked);
    Pacer pacer = {.run = job->run};
    Subtotal subtotal = {0};
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        if (slot >= cursor.span.end) {
            cursor_move(&cursor, slot);
            dotter_set_owner(dotter, view_row(dotter->owners, cursor.row));
        }
        Span other = view_row(dotter->others, walked->indices[slot]);
        if (!walk_takes(job->walk, cursor.row, span_length(dotter->owner), walked->indices[slot],
                        span_length(other))) {
            continue;
        }
        dotter->pairs.first_row = cursor.row;
        dotter->pairs.second_row = walked->indices[slot];
        if (dotter_multiply(dotter, other)) {
            record(job, part, &cursor, slot, &dotter->running.sum, &subtotal);
        }
        if (!pacer_continues(&pacer, span_length(other))) {
            break;
        }
    }
    subtotal_flush(job, &subtotal);
    return 0;
}

static bool run_walk(MaskedProduct job, Walk walk) {
    Signature signature = job.product->signature;
    Signature flipped = signature_flip(signature);
    job.walk = walk;
    job.arithmetic = walk == WALK_COLUMNS ? arithmetic_bind(flipped, &job.b, &job.a)
                                          : arithmetic_bind(signature, &job.a, &job.b);
    Split split = job.split;
    split.progress_from = walk == WALK_COLUMNS ? 0.5 : 0;
    split.progress_to = walk == WALK_ROWS ? 0.5 : 1;
    SCOPED_POOL pool = {.run = job.run};
    job.pool = &pool;
    job.dotters = pool_zeroed(&pool, (uint64_t)split.threads, sizeof(Dotter *));
    return job.dotters && parts_sum(job.run, split, walk_part, &job, &(uint64_t){0});
}

/* The steps that the whole product takes, judged from a sample of the mask. */
typedef struct {
    uint64_t by_rows_alone;
    uint64_t both_ways;
} DotSteps;

static DotSteps estimate_steps(const MaskedProduct *job) {
    uint64_t slots = job->mask.slots;
    uint64_t samples = min_u64(divide_up(slots, LEAST_ENTRIES_PER_SAMPLE), SAMPLES);
    DotSteps estimate = {0, 0};
    for (uint64_t sample = 0; sample < samples; sample++) {
        uint64_t slot = scramble(sample) % slots;
        uint32_t row = view_row_at(&job->mask, view_position_holding(&job->mask, slot));
        uint64_t a_length = span_length(view_row(&job->a, row));
        uint64_t b_length = span_length(view_row(&job->b, job->mask.indices[slot]));
        uint64_t searching = a_length * 4 * (uint64_t)bits_for(b_length);
        estimate.by_rows_alone += min_u64(b_length, searching) + STEPS_PER_ENTRY;
        estimate.both_ways += min_u64(a_length, b_length) + STEPS_PER_ENTRY;
    }
    estimate.by_rows_alone = estimate.by_rows_alone / max_u64(samples, 1) * slots;
    estimate.both_ways = estimate.both_ways / max_u64(samples, 1) * slots;
    return estimate;
}

static bool is_symmetric(const Product *product) {
    const Matrix *a = product->a;
    const Matrix *b = product->b;
    bool same_entries = a->format == b->format && a->rows == b->rows &&
                        memcmp(a->components, b->components, sizeof a->components) == 0;
    Semiring semiring = product->signature.semiring;
    return product->mask->symmetric && same_entries &&
           !(semiring_reads(semiring) & READS_POSITION) &&
           (matrix_is_iso(a) || semiring_commutes(semiring));
}

/* Sets the split, and returns the first walk. */
static Walk plan_walks(MaskedProduct *job) {
    DotSteps estimate = estimate_steps(job);
    bool is_dense = format_is_dense(job->a.format) || format_is_dense(job->b.format);
    uint64_t second_walk = job->mask.slots * STEPS_PER_ENTRY;
    Walk walk = WALK_ALL;
    if (is_symmetric(job->product)) {
        walk = WALK_MIRRORED;
    } else if (!is_dense && estimate.both_ways + second_walk < estimate.by_rows_alone) {
        walk = WALK_ROWS;
    }
    uint64_t steps = walk == WALK_ALL && !is_dense ? estimate.by_rows_alone : estimate.both_ways;
    job->split = split_steps(job->run, job->mask.slots, steps);
    uint64_t cols = job->a.cols;
    job->uses_marks = !is_dense && cols * (uint64_t)job->split.threads <= 4 * steps &&
                      cols <= 4 * (job->a.slots + job->b.slots);
    return walk;
}

static bool run_walks(MaskedProduct *job, Walk first) {
    Run *run = job->run;
    SCOPED_MATRIX *by_column = NULL;
    if (first == WALK_ROWS || (first == WALK_MIRRORED && job->product->reduce == REDUCE_NONE)) {
        by_column = transposed_slots(run, job->product->mask);
        if (!by_column || !matrix_view(run, by_column, READ_ENTRIES, &job->by_column)) {
            return false;
        }
    }
    run_note_kernel(run, first == WALK_MIRRORED ? "dot_mirrored" : "dot_by_row");
    if (first != WALK_ROWS) {
        return run_walk(*job, first);
    }
    run_note_kernel(run, "dot_by_column");
    return run_walk(*job, WALK_ROWS) && run_walk(*job, WALK_COLUMNS);
}

static Matrix *keep_product(MaskedProduct *job, Walk first) {
    Run *run = job->run;
    uint64_t slots = job->mask.slots;
    SCOPED_BUFFER *values = buffer_create(run, slots, job->value_size);
    SCOPED_MEMORY uint8_t *present = memory_zeroed(run, slots, 1);
    if (!values || !present) {
        return NULL;
    }
    job->sums = buffer_data(values);
    job->present = present;
    if (!run_walks(job, first)) {
        return NULL;
    }
    SCOPED_MATRIX *with_zombies =
        matrix_with_values(run, job->product->mask, job->product->signature.output, values);
    if (!with_zombies || !memchr(present, 0, slots)) {
        return matrix_retain(with_zombies);
    }
    return assemble_kept(run, with_zombies, present);
}

static Matrix *reduce_product(MaskedProduct *job, Walk first) {
    Run *run = job->run;
    Type type = job->product->signature.output;
    bool by_row = job->product->reduce == REDUCE_ROWS;
    uint32_t cells = by_row ? job->mask.stored_rows : (uint32_t)job->split.parts;
    SCOPED_DRAFT draft = {0};
    if (!draft_dense(run, &draft, FORMAT_BITMAP, 1, cells, content_valued(type))) {
        return NULL;
    }
    Scalar identity = sum_identity(semiring_of_job(job), type);
    for (uint32_t cell = 0; cell < cells; cell++) {
        scalar_store(identity, draft.values, cell);
    }
    memset(draft.bitmap, 0, cells);
    job->sums = draft.values;
    job->present = draft.bitmap;
    if (!run_walks(job, first)) {
        return NULL;
    }
    return draft_finish_bitmap(&draft, count_set(draft.bitmap, 0, cells));
}

Matrix *cpu_mxm_dot(Run *run, const Product *product) {
    MaskedProduct job = {
        .run = run, .product = product, .value_size = type_size(product->signature.output)};
    int mask_reads = product->reduce == REDUCE_ROWS ? READ_PATTERN | READ_LOOKUP : READ_PATTERN;
    if (!matrix_view(run, product->a, READ_ENTRIES | READ_LOOKUP, &job.a) ||
        !matrix_view(run, product->b, READ_ENTRIES | READ_LOOKUP, &job.b) ||
        !matrix_view(run, product->mask, mask_reads, &job.mask)) {
        return NULL;
    }
    Walk first = plan_walks(&job);
    return product->reduce == REDUCE_NONE ? keep_product(&job, first) : reduce_product(&job, first);
}
