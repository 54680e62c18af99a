/* The operations that the ranks of a job divide among them. Each is collective: all ranks pass the
 * same operands, and all get the whole result. A job that streams divides them into panels. */
#include "engine/ops/distributed_ops.h"
#include "engine/ops/join.h"
#include "engine/ops/operands.h"
#include "engine/ops/streamed.h"

/* A vector mask over the rows of `whole`, as a dense pattern over those of its shard. The mask's
 * bytes for these rows are read as bools, and selecting the true ones counts them. */
static Matrix *mask_for_row_shard(Run *run, Matrix *mask, Matrix *whole, const Shard *shard) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, mask);
    SCOPED_MATRIX *by_position = whole->format == FORMAT_HYPERSPARSE
                                     ? mask_by_stored_row(run, whole, pattern)
                                     : matrix_as_dense(run, pattern);
    uint64_t first = shard->owned.begin - shard->has_head;
    uint32_t rows = (uint32_t)(shard->owned.end - first);
    View view;
    if (!by_position || !matrix_view(run, by_position, READ_ROWS, &view)) {
        return NULL;
    }
    SCOPED_MATRIX *flags = matrix_constant(run, 1, rows, scalar_bool(true));
    if (!flags || view.format == FORMAT_FULL) {
        return matrix_retain(flags);
    }
    void *bytes = matrix_allocate(run, flags, COMPONENT_VALUES, rows, 1);
    if (!bytes || !run->device->backend->copy(run, bytes, run->device, view.bitmap + first, rows)) {
        return NULL;
    }
    return matrix_filter(run, flags,
                         &(Filter){.select = {SELECT_VALUE, COMPARE_NE, scalar_int64(0)}});
}

/* The shards' sums are joined by built-in monoids alone. */
static bool can_join(Semiring semiring) {
    return semiring.monoid != MONOID_OWN;
}

/* A shard numbers its rows afresh, so a multiply that reads their numbers needs the whole. */
static bool divides_rows(const Run *run, const Matrix *a, Semiring semiring) {
    return matrix_is_split(run, a) && can_join(semiring) && !(semiring_reads(semiring) & READS_I);
}

static Matrix *spmv_by_rows(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    Shard shard = {0};
    SCOPED_MATRIX *whole = matrix_as_operand(run->host, a, semiring_reads_first(options->semiring),
                                             options->transpose_a);
    SCOPED_MATRIX *rows = whole ? row_shard(run, whole, false, &shard) : NULL;
    if (!rows) {
        return NULL;
    }
    run->comm->account.work += shard.work;
    SpmvOptions on_shard = *options;
    SCOPED_MATRIX *mask = options->mask.pattern
                              ? mask_for_row_shard(run, options->mask.pattern, whole, &shard)
                              : NULL;
    if (options->mask.pattern && !mask) {
        return NULL;
    }
    on_shard.mask.pattern = mask;
    on_shard.transpose_a = false;
    on_shard.count_later = false;
    /* A push needs the shard's transpose beside it, which is the lesser evil only where a dense x
     * would outweigh the graph. */
    on_shard.always_pull = x->cols <= whole->entries;
    SCOPED_MATRIX *piece = local_spmv(run, rows, x, &on_shard);
    return join_rows(run, piece, BY_SHARD_ROW, &shard, whole, options->semiring.monoid);
}

Matrix *matrix_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    if (!a || !x) {
        return NULL;
    }
    if (a->distribution) {
        return distributed_spmv(run, a, x, options);
    }
    if (matrix_is_streamed(run, a)) {
        return streamed_spmv(run, a, x, options);
    }
    bool divides = divides_rows(run, a, options->semiring);
    run->local_depth++;
    Matrix *y = divides ? spmv_by_rows(run, a, x, options) : local_spmv(run, a, x, options);
    run->local_depth--;
    return y;
}

static Matrix *spmm_by_rows(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    Shard shard = {0};
    SCOPED_MATRIX *whole =
        matrix_as_operand(run, a, semiring_reads_first(options->semiring), false);
    SCOPED_MATRIX *rows = whole ? row_shard(run, whole, true, &shard) : NULL;
    SCOPED_MATRIX *piece = rows ? local_spmm(run, rows, b, options) : NULL;
    if (!piece) {
        return NULL;
    }
    run->comm->account.work += shard.work * piece->cols;
    SCOPED_MATRIX *product = join_dense_rows(run, piece, &shard, whole);
    SCOPED_MATRIX *masked = matrix_mask(run, product, options->mask);
    return matrix_cut_down(run, masked, options);
}

static Matrix *mxm_by_mask(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    Shard shard = {0};
    SCOPED_MATRIX *right =
        matrix_as_operand(run, b, semiring_reads_second(options->semiring), !options->transpose_b);
    SCOPED_MATRIX *pattern = matrix_pattern(run, options->mask.pattern);
    SCOPED_MATRIX *mask = matrix_as_compressed(run, pattern);
    SCOPED_MATRIX *entries = mask_shard(run, mask, a, right, &shard);
    if (!entries) {
        return NULL;
    }
    run->comm->account.work += shard.work;
    MxmOptions on_shard = *options;
    on_shard.mask.pattern = entries;
    on_shard.transpose_b = true;
    on_shard.method = METHOD_DOT;
    on_shard.keep = (KeepPerRow){0}; /* A row may lie in several shards. */
    SCOPED_MATRIX *piece = local_mxm(run, a, right, &on_shard);
    switch (options->reduce) {
    case REDUCE_SCALAR:
        return join_scalars(run, piece, options->semiring.monoid);
    case REDUCE_ROWS:
        return join_rows(run, piece, BY_MATRIX_ROW, &shard, mask, options->semiring.monoid);
    case REDUCE_NONE:
        break;
    }
    SCOPED_MATRIX *whole = join_entries(run, piece, &shard, mask);
    return matrix_keep_per_row(run, whole, options->keep);
}

static bool takes_pairs_of_panels(const Run *run, const Matrix *a, const Matrix *b, Mask mask) {
    return run->streaming && run->streaming->layout.in_pairs && mask.pattern && !mask.complement &&
           (matrix_is_split(run, a) || matrix_is_split(run, b) ||
            matrix_is_split(run, mask.pattern));
}

Matrix *matrix_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    if (!a || !b) {
        return NULL;
    }
    if (a->distribution || b->distribution || matrix_is_distributed(options->mask.pattern)) {
        return distributed_mxm(run, a, b, options);
    }
    if (takes_pairs_of_panels(run, a, b, options->mask)) {
        return streamed_masked_mxm(run, a, b, options);
    }
    if (matrix_is_streamed(run, a)) {
        return streamed_spmm(run, a, b, options);
    }
    bool by_rows = divides_rows(run, a, options->semiring);
    bool by_mask = run_divides(run) && can_join(options->semiring) && options->mask.pattern &&
                   !options->mask.complement;
    run->local_depth++;
    Matrix *product = by_rows   ? spmm_by_rows(run, a, b, options)
                      : by_mask ? mxm_by_mask(run, a, b, options)
                                : local_mxm(run, a, b, options);
    run->local_depth--;
    return product;
}

static bool triangles_by_tasks(Run *run, Matrix *pattern, uint64_t *total, Matrix **by_vertex) {
    Portion portion = {.number = run->comm->rank, .count = run->comm->size};
    SCOPED_MATRIX *piece = NULL;
    uint64_t found = 0;
    if (!run->device->backend->count_triangles(run, pattern, &portion, &found,
                                               by_vertex ? &piece : NULL) ||
        !comm_sum(run, found, total, NULL)) {
        return false;
    }
    run->comm->account.work += portion.work;
    if (by_vertex) {
        *by_vertex = join_by_adding(run, piece);
    }
    return !by_vertex || *by_vertex;
}

bool matrix_count_triangles(Run *run, Matrix *symmetric, uint64_t *total, Matrix **by_vertex) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, symmetric);
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, pattern);
    if (matrix_is_distributed(sparse)) {
        return distributed_triangles(run, sparse, total, by_vertex);
    }
    if (sparse && matrix_is_streamed(run, sparse)) {
        return streamed_triangles(run, sparse, total, by_vertex);
    }
    bool divides = run_divides(run);
    run->local_depth++;
    bool counted = sparse && (divides ? triangles_by_tasks(run, sparse, total, by_vertex)
                                      : run->device->backend->count_triangles(run, sparse, NULL,
                                                                              total, by_vertex));
    run->local_depth--;
    return counted;
}

bool read_agreed(Run *run, void *destination, const void *source, size_t bytes) {
    return copy_to_host(run, destination, source, bytes) && comm_agree(run, destination, bytes);
}

bool follow_leader(Run *run, Buffer *array, bool *flag) {
    return comm_agree(run, flag, sizeof *flag) &&
           comm_broadcast(run, 0, buffer_data(array), buffer_bytes(array));
}
