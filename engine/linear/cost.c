/* The work and memory of mxm and spmv, and how they divide among devices. */
#include "engine/linear/chosen_rows.h"
#include "engine/linear/record.h"
#include "engine/linear/triangle_product.h"
#include "engine/linear/typing.h"

/* Whether the index of a column of A is that of a row of B, and both can be read as they lie. */
static bool rows_of_b_are_at_hand(const LinearJob *job) {
    const Matrix *left = job->a.graph->matrix;
    const Matrix *right = job->b.graph->matrix;
    return (!job->a.transpose || left->symmetric) && (!job->b.transpose || right->symmetric) &&
           left->cols == right->rows && !format_is_dense(left->format) &&
           right->format == FORMAT_SPARSE;
}

/* The rows of A that are multiplied. */
static Extent left_extent(const LinearJob *job) {
    Extent a = operand_extent(&job->a, 0);
    if (!job->has_chosen_rows) {
        return a;
    }
    return (Extent){FORMAT_HYPERSPARSE, fmin((double)job->chosen_rows.count, a.rows), a.cols,
                    sample_chosen_rows(job, NULL).entries};
}

/* Of an mxm, once B has been matched to A's columns. Its `products` take B's rows to be equally
 * long. */
static ProductShape job_product_shape(const LinearJob *job) {
    bool has_mask = job->mask.kind != OPERAND_NONE;
    ProductShape shape = {
        .a = left_extent(job),
        .b = operand_extent(&job->b, 0),
        .reads = binary_reads(job->semiring.multiply),
        .method = job->method,
        .has_plain_mask = has_mask && !job->mask.complement,
        .mask_entries = operand_extent(&job->mask, 0).entries,
        .is_cut_down = has_mask || job->reduce != REDUCE_NONE || job->keep.count > 0,
    };
    if (job->has_chosen_rows) {
        shape.mask_entries *= mean_length(shape.a.rows, operand_extent(&job->a, 0).rows);
    }
    shape.b.entries *= fmin(mean_length(shape.a.cols, shape.b.rows), 1);
    shape.b.rows = shape.a.cols;
    shape.products = even_products(shape.a, shape.b);
    return shape;
}

/* The mean length of the row of B that an entry of A draws on. On a skewed graph that is far above
 * B's mean row length, so it is sampled where A's columns and B's rows are at hand. */
static double drawn_row_length(const LinearJob *job, Extent b) {
    enum { SAMPLES = 256 };
    const Matrix *left = job->a.graph->matrix;
    const Matrix *right = job->b.graph->matrix;
    View a_view;
    View b_view;
    if (!rows_of_b_are_at_hand(job) || left->entries == 0 || right->entries == 0 ||
        !matrix_host_view(left, &a_view) || !matrix_host_view(right, &b_view)) {
        return mean_length(b.entries, b.rows);
    }
    if (job->has_chosen_rows) {
        return sample_chosen_rows(job, &b_view).drawn_length * b.entries / (double)right->entries;
    }
    uint64_t samples = min_u64(SAMPLES, left->entries);
    double total = 0;
    for (uint64_t i = 0; i < samples; i++) {
        uint64_t slot = samples == left->entries ? i : scramble(i) % left->entries;
        Span row = view_row(&b_view, a_view.indices[slot]);
        total += (double)(row.end - row.begin);
    }
    return total / (double)samples * b.entries / (double)right->entries;
}

static void set_effort(Cost *cost, Workload workload, double effort) {
    cost->workload = workload;
    cost->cpu_effort = effort;
    cost->gpu_effort = effort;
}

/* Each of these fills in the kernel's query, and returns the most bytes of its result. */
static double estimate_dots(const LinearJob *job, const ProductShape *shape, double entry_bytes,
                            Cost *cost) {
    /* A mask entry costs as much as this many steps along its rows, however short they are. */
    const double entry_effort = 8;
    bool is_sddmm = shape->a.format == FORMAT_FULL && shape->b.format == FORMAT_FULL;
    cost->query.operation = KERNEL_MXM_DOT;
    cost->query.format = shape->a.format;
    cost->query.mask_entries = (uint64_t)shape->mask_entries;
    set_effort(cost, is_sddmm ? WORKLOAD_SPMV : WORKLOAD_MXM,
               dot_steps(shape) + shape->mask_entries * entry_effort);
    return job->reduce == REDUCE_NONE || is_sddmm ? shape->mask_entries * 2 * entry_bytes : 0;
}

static double estimate_rows(const LinearJob *job, const ProductShape *shape, double entry_bytes,
                            Cost *cost) {
    cost->query.operation = KERNEL_MXM_ROWS;
    cost->query.terms = job->reduce == REDUCE_NONE ? shape->products : 0;
    set_effort(cost, WORKLOAD_MXM, shape->products);
    double in_row = job->reduce != REDUCE_NONE ? 1
                    : job->keep.count > 0      ? fmin((double)job->keep.count, shape->b.cols)
                                               : shape->b.cols;
    double entries = fmin(shape->products, shape->a.rows * in_row);
    return (shape->has_plain_mask ? fmin(entries, shape->mask_entries) : entries) * entry_bytes;
}

static double estimate_spmm(const ProductShape *shape, bool is_transposed, double entry_bytes,
                            Cost *cost) {
    double width = is_transposed ? shape->a.rows : shape->b.cols;
    double slots = width * (is_transposed ? shape->b.cols : spmm_rows(shape->a));
    cost->query.operation = KERNEL_SPMM;
    cost->query.signature =
        is_transposed ? signature_flip(cost->query.signature) : cost->query.signature;
    set_effort(cost, WORKLOAD_SPMV,
               width * (is_transposed ? shape->b.entries : shape->a.entries) + slots);
    /* A slot has a presence byte in place of a column. Transposing copies A and the result. */
    double copied = is_transposed ? slots + width * shape->a.cols : 0;
    return (slots + copied) * (entry_bytes - sizeof(uint32_t) + 1);
}

static double estimate_mxm(const LinearJob *job, double entry_bytes, Cost *cost) {
    ProductShape shape = job_product_shape(job);
    if (product_form(&shape) == FORM_ROWS) {
        shape.products = shape.a.entries * drawn_row_length(job, shape.b);
    }
    cost->work = shape.has_plain_mask && !job->has_chosen_rows ? dot_steps(&shape) : shape.products;
    cost->query.b_format = shape.b.format;
    cost->query.inner = (uint32_t)shape.a.cols;
    ProductForm form = product_form(&shape);
    if (form == FORM_DOTS) {
        return estimate_dots(job, &shape, entry_bytes, cost);
    }
    if (form == FORM_ROWS) {
        return estimate_rows(job, &shape, entry_bytes, cost);
    }
    return estimate_spmm(&shape, form == FORM_SPMM_TRANSPOSED, entry_bytes, cost);
}

static bool is_constant(const Operand *operand, bool values_are_read) {
    return !values_are_read || operand->kind == OPERAND_NUMBER ||
           (operand->kind == OPERAND_STORED && !operand->is_vertices &&
            matrix_is_iso(operand->graph->matrix));
}

/* The rates are measured with an x that the CPU's caches mostly hold. A longer one misses. */
static double cache_penalty(double x_bytes) {
    const double cached_bytes = 4 << 20;
    const double greatest_penalty = 3;
    return fmin(sqrt(fmax(x_bytes / cached_bytes, 1)), greatest_penalty);
}

/* The rows that a mask is sure to leave out. Its zeros may leave out more. */
static double masked_share(const LinearJob *job, Extent a) {
    if (job->mask.kind == OPERAND_NONE || job->has_chosen_rows) {
        return 0;
    }
    double named = fmin(mean_length(operand_extent(&job->mask, a.rows).entries, a.rows), 1);
    return !job->mask.complement ? 1 - named : job->mask.structural ? named : 0;
}

static double estimate_spmv(const LinearJob *job, double entry_bytes, Cost *cost) {
    Extent a = left_extent(job);
    Extent x = operand_extent(&job->b, a.cols);
    double result_bytes = fmin(a.rows, a.entries) * entry_bytes;
    if (spmv_pushes((uint64_t)x.entries, (uint32_t)a.cols)) {
        cost->work = x.entries * mean_length(a.entries, a.cols);
        cost->work += job->has_chosen_rows ? a.entries : 0; /* Their transpose is not cached. */
        cost->query.operation = KERNEL_MXM_ROWS;
        cost->query.signature = signature_flip(cost->query.signature);
        cost->query.entries = (uint64_t)x.entries;
        cost->query.terms = cost->work;
        set_effort(cost, WORKLOAD_SPMV, cost->work);
        return result_bytes;
    }
    cost->work = a.entries;
    cost->query.operation = KERNEL_SPMV;
    cost->query.format = format_is_dense(a.format) ? a.format : FORMAT_SPARSE;
    cost->query.x_is_full = x.entries >= a.cols;
    cost->query.masked_share = masked_share(job, a);
    double read = fmax(a.entries * (1 - cost->query.masked_share), fmin(a.rows, a.entries));
    set_effort(cost, WORKLOAD_SPMV, read);
    if (cost->query.x_is_full && !semiring_is_own(cost->query.signature.semiring) &&
        is_constant(&job->a, linear_reads_a(job)) && is_constant(&job->b, linear_reads_b(job))) {
        cost->workload = WORKLOAD_DEGREES;
        cost->cpu_effort = fmin(a.rows, a.entries);
    } else {
        cost->cpu_effort *= cache_penalty(a.cols * (double)type_size(cost->query.signature.second));
    }
    return result_bytes;
}

static double bytes_of_entry(const Typing *typing) {
    return (double)(sizeof(uint32_t) + type_size(typing->output));
}

typedef double ProductEstimate(const LinearJob *job, double entry_bytes, Cost *cost);

/* A device waits for the copied rows, and for the counts that size each of its small steps. These
 * are what it could have multiplied meanwhile. */
static double effort_of_waiting(double copied_entries) {
    const double for_steps = 1e6;
    const double for_each_entry = 100;
    return for_steps + for_each_entry * copied_entries;
}

/* Its query points into the typing. */
static Cost typed_product_cost(const LinearJob *job, const Typing *typing) {
    ProductEstimate *estimate = job->operation == &OP_MXM ? estimate_mxm : estimate_spmv;
    uint64_t entries =
        job->has_chosen_rows ? (uint64_t)left_extent(job).entries : job->a.graph->matrix->entries;
    Cost cost = {
        .has_query = true,
        .query = {.signature = signature_of(typing->semiring, typing->input),
                  .format = FORMAT_SPARSE,
                  .entries = entries,
                  .deterministic = job->deterministic},
        .deterministic = job->deterministic,
        .picks_rows = job->has_chosen_rows,
    };
    cost.scratch_bytes = estimated_bytes(estimate(job, bytes_of_entry(typing), &cost));
    cost.gpu_effort += cost.picks_rows ? effort_of_waiting((double)entries) : 0;
    return cost;
}

/* The CPU's time for a term of a semiring that it interprets, where a built-in one takes 1. */
static double interpreter_penalty(Semiring semiring) {
    const double for_batching = 1.5;
    const double in_multiply = 0.4; /* For each instruction. */
    const double in_monoid = 0.5;   /* Its operands are gathered first. */
    return for_batching +
           (semiring.own_multiply ? in_multiply * semiring.own_multiply->length : 0) +
           (semiring.own_monoid ? in_monoid * semiring.own_monoid->plus.length : 0);
}

/* A cost outlives the job's functions. A GPU compiles them into the kernels of a built-in ring of
 * their width, so the query is of that. */
static Cost product_cost(const LinearJob *job) {
    Typing typing;
    checked_job_typing(job, &typing);
    Cost cost = typed_product_cost(job, &typing);
    if (semiring_is_own(typing.semiring)) {
        size_t size = type_size(typing.output);
        Type like = size <= sizeof(float)    ? TYPE_FP32
                    : size <= sizeof(double) ? TYPE_FP64
                                             : TYPE_FC64;
        cost.query.signature = built_in_signature(MONOID_PLUS, MULTIPLY_TIMES, like, like);
        cost.cpu_effort *= interpreter_penalty(typing.semiring);
    }
    return cost_with_into(job, cost);
}

/* A program's local may be pushed in one pass and pulled in the next. */
static void need_both_directions(NeedVisitor visitor, KernelQuery query) {
    query.operation = query.operation == KERNEL_SPMV ? KERNEL_MXM_ROWS : KERNEL_SPMV;
    query.signature = signature_flip(query.signature);
    need_product(visitor, &query);
}

void list_product_needs(const void *parameters, NeedVisitor visitor) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    list_shared_needs(job, visitor);
    if (signature_has_generic_ring(signature_of(typing.semiring, typing.input))) {
        return;
    }
    KernelQuery query = typed_product_cost(job, &typing).query;
    need_product(visitor, &query);
    if (job->operation == &OP_SPMV && job->b.graph && !job->b.graph->matrix->shared) {
        need_both_directions(visitor, query);
    }
    if (job->reduce != REDUCE_NONE) {
        KernelQuery sums = {
            .operation = KERNEL_SPMV,
            .signature = signature_of(semiring_with_multiply(typing.semiring, MULTIPLY_FIRST),
                                      typing.output)};
        need_product(visitor, &sums);
    }
}

static bool is_plainly_stored(const Operand *operand) {
    return operand->kind == OPERAND_STORED && operand->as != AS_DIAGONAL &&
           operand->select.kind != SELECT_EXPRESSION;
}

/* A streamed graph is never whole on the device, as another operand of the job would need it. */
static PanelCost in_row_panels(const LinearJob *job, Sharding sharding, double held_bytes) {
    const Graph *a = job->a.graph;
    bool streams = sharding == SHARDING_SPLIT && job->b.graph != a && job->mask.graph != a;
    return (PanelCost){.kind = streams ? PANELS_OF_ROWS : PANELS_NONE,
                       .sweeps = 1,
                       .held_bytes = estimated_bytes(held_bytes)};
}

/* Pairs of panels have an offset for every row, which must not dwarf the entries. */
static bool has_mostly_empty_rows(const LinearJob *job) {
    Extent a = operand_extent(&job->a, 0);
    Extent b = operand_extent(&job->b, 0);
    return fmax(a.rows, b.cols) > a.entries + b.entries + operand_extent(&job->mask, 0).entries;
}

/* Both sides of a pair are numbered afresh, and its result may be on the host alone. */
static PanelCost in_pairs_of_panels(const LinearJob *job) {
    Typing typing;
    checked_job_typing(job, &typing);
    bool streams = is_plainly_stored(&job->a) && is_plainly_stored(&job->b) &&
                   is_plainly_stored(&job->mask) && job->into.kind == OPERAND_NONE &&
                   !has_mostly_empty_rows(job) &&
                   !(semiring_reads(typing.semiring) & (READS_I | READS_J));
    double rows = job->reduce == REDUCE_NONE ? 0 : operand_extent(&job->a, 0).rows;
    return (PanelCost){.kind = streams ? PANELS_IN_PAIRS : PANELS_NONE,
                       .sweeps = is_triangle_product(job, typing.input) ? 1.0 / 8 : 1,
                       .held_bytes =
                           estimated_bytes(rows * (double)(type_size(typing.output) + 1))};
}

Cost mxm_cost(const void *parameters) {
    const LinearJob *job = parameters;
    Cost cost = product_cost(job);
    Sharding sharding = mxm_sharding(job);
    /* An SpMM's whole result is made before anything cuts it down. */
    double copies = job->mask.kind == OPERAND_NONE && job->reduce == REDUCE_NONE ? 1 : 2;
    cost.panels = sharding == SHARDING_REPLICATED
                      ? in_pairs_of_panels(job)
                      : in_row_panels(job, sharding, copies * (double)cost.scratch_bytes);
    return cost;
}

Cost spmv_cost(const void *parameters) {
    const LinearJob *job = parameters;
    Extent a = operand_extent(&job->a, 0);
    Cost cost = product_cost(job);
    cost.vector_bytes =
        estimated_bytes(4 * VECTOR_SLOT_BYTES * fmin(fmax(a.rows, a.cols), a.entries));
    cost.panels = in_row_panels(job, spmv_sharding(job), (double)cost.vector_bytes);
    return cost;
}

/* A shard numbers its rows afresh. */
static bool reads_row_numbers(const LinearJob *job) {
    return binary_reads(job->semiring.multiply) & READS_I;
}

/* The shards' sums are joined by built-in monoids alone. */
static bool can_divide(const LinearJob *job) {
    Typing typing;
    checked_job_typing(job, &typing);
    /* No device holds the whole of a split matrix, as these would need. */
    bool needs_whole = job->a.as == AS_DIAGONAL || job->a.select.kind == SELECT_EXPRESSION ||
                       job->into.graph == job->a.graph;
    return !job->has_chosen_rows && !needs_whole && typing.semiring.monoid != MONOID_OWN;
}

Sharding spmv_sharding(const void *parameters) {
    const LinearJob *job = parameters;
    return !can_divide(job) || reads_row_numbers(job) ? SHARDING_NONE : SHARDING_SPLIT;
}

Sharding mxm_sharding(const void *parameters) {
    const LinearJob *job = parameters;
    if (!can_divide(job)) {
        return SHARDING_NONE;
    }
    ProductShape shape = job_product_shape(job);
    if (product_form(&shape) == FORM_SPMM && !reads_row_numbers(job)) {
        return SHARDING_SPLIT;
    }
    return shape.has_plain_mask ? SHARDING_REPLICATED : SHARDING_NONE;
}
