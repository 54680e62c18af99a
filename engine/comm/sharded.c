#include "engine/comm/sharded.h"

#include "engine/comm/join.h"
#include "engine/comm/shard.h"

Matrix *sharded_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    if (!run->rank || !a || !x) {
        return matrix_spmv(run, a, x, options);
    }
    Shard shard = {0};
    SCOPED_MATRIX *whole =
        matrix_as_operand(staging_run(run), a, multiply_reads_first(options->semiring.multiply),
                          options->transpose_a);
    SCOPED_MATRIX *rows = whole && staging_share(run, whole) ? row_shard(run, whole, &shard) : NULL;
    if (!rows) {
        return NULL;
    }
    run->rank->account.work += shard.work;
    SpmvOptions on_shard = *options;
    SCOPED_MATRIX *mask = options->mask.pattern
                              ? mask_for_row_shard(run, options->mask.pattern, whole, &shard)
                              : NULL;
    if (options->mask.pattern && !mask) {
        return NULL;
    }
    on_shard.mask.pattern = mask;
    on_shard.transpose_a = false;
    /* A push needs the shard's transpose beside it, which is the lesser evil only where a dense x
     * would outweigh the graph. */
    on_shard.always_pull = x->cols <= whole->entries;
    SCOPED_MATRIX *piece = matrix_spmv(run, rows, x, &on_shard);
    return join_rows(run, piece, BY_SHARD_ROW, &shard, whole, options->semiring.monoid);
}

Matrix *sharded_spmm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    Shard shard = {0};
    SCOPED_MATRIX *whole = matrix_as_operand(
        staging_run(run), a, multiply_reads_first(options->semiring.multiply), false);
    SCOPED_MATRIX *rows =
        whole && staging_share(run, whole) ? whole_row_shard(run, whole, &shard) : NULL;
    SCOPED_MATRIX *piece = rows ? matrix_spmm(run, rows, b, options) : NULL;
    if (!piece) {
        return NULL;
    }
    run->rank->account.work += shard.work * piece->cols;
    SCOPED_MATRIX *product = join_dense_rows(run, piece, &shard, whole);
    SCOPED_MATRIX *masked = matrix_mask(run, product, options->mask);
    return matrix_cut_down(run, masked, options);
}

Matrix *sharded_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    if (!run->rank || !options->mask.pattern || options->mask.complement) {
        return matrix_mxm(run, a, b, options);
    }
    Shard shard = {0};
    SCOPED_MATRIX *right = matrix_as_operand(
        run, b, multiply_reads_second(options->semiring.multiply), !options->transpose_b);
    SCOPED_MATRIX *pattern = matrix_pattern(run, options->mask.pattern);
    SCOPED_MATRIX *mask = matrix_as_compressed(run, pattern);
    SCOPED_MATRIX *entries = mask_shard(run, mask, a, right, &shard);
    if (!entries) {
        return NULL;
    }
    run->rank->account.work += shard.work;
    MxmOptions on_shard = *options;
    on_shard.mask.pattern = entries;
    on_shard.transpose_b = true;
    on_shard.method = METHOD_DOT;
    on_shard.keep = (KeepPerRow){0}; /* A row may lie in several shards. */
    SCOPED_MATRIX *piece = matrix_mxm(run, a, right, &on_shard);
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

bool sharded_count_triangles(Run *run, Matrix *symmetric, uint64_t *total, Matrix **by_vertex) {
    if (!run->rank) {
        return matrix_count_triangles(run, symmetric, total, by_vertex);
    }
    Portion portion = {.number = run->rank->number, .count = run->rank->count};
    SCOPED_MATRIX *pattern = matrix_pattern(run, symmetric);
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, pattern);
    SCOPED_MATRIX *piece = NULL;
    uint64_t found = 0;
    if (!sparse ||
        !run->device->backend->count_triangles(run, sparse, &portion, &found,
                                               by_vertex ? &piece : NULL) ||
        !rank_sum(run, found, total, NULL)) {
        return false;
    }
    run->rank->account.work += portion.work;
    if (by_vertex) {
        *by_vertex = join_by_adding(run, piece);
    }
    return !by_vertex || *by_vertex;
}
