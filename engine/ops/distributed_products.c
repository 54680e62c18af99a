/* Products of distributed matrices. A part has whole rows under their own numbers, so each process
 * computes whole sums, by any semiring, and the pieces of the result never overlap. */
#include "engine/matrix/draft.h"
#include "engine/ops/convert_steps.h"
#include "engine/ops/distributed_ops.h"
#include "engine/ops/divide_steps.h"
#include "engine/ops/operands.h"
#include "engine/ops/rows.h"

static Matrix *join_slots(Run *run, Matrix *piece, Span own, uint64_t entries) {
    SCOPED_MATRIX *dense = matrix_as_dense(run, piece);
    SCOPED_DRAFT draft = {0};
    if (!dense || !draft_dense(run, &draft, FORMAT_BITMAP, piece->rows, piece->cols,
                               content_valued(piece->type))) {
        return NULL;
    }
    Region regions[] = {region_of(draft.values, own, type_size(piece->type)),
                        region_of(draft.bitmap, own, 1)};
    bool is_full = entries == matrix_slots(dense);
    bool done = RUN_STEP(write_slots, run, dense, draft.values, draft.bitmap) &&
                comm_all_gather(run, regions, is_full ? 1 : 2);
    return done ? draft_finish_bitmap(&draft, entries) : NULL;
}

/* The union of the processes' pieces. `own` is where this one's entries lie in a dense matrix. */
static Matrix *join_pieces(Run *run, Matrix *piece, Span own) {
    uint64_t entries = 0;
    if (!piece || !comm_sum(run, piece->entries, &entries, NULL)) {
        return NULL;
    }
    uint64_t slots = (uint64_t)piece->rows * piece->cols;
    if (entries > 0 && (piece->rows == 1 ? !fills_few(entries, slots) : entries >= slots / 2)) {
        return join_slots(run, piece, own, entries);
    }
    return matrix_all_gather(run, piece);
}

Matrix *matrix_from_rank(Run *run, Matrix *own, int root) {
    if (!own) {
        return NULL;
    }
    bool is_root = run->comm->rank == root;
    SCOPED_MATRIX *piece =
        is_root ? matrix_retain(own) : matrix_empty(run, own->type, own->rows, own->cols);
    return join_pieces(run, piece, (Span){0, is_root ? (uint64_t)own->rows * own->cols : 0});
}

Matrix *distributed_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options) {
    SCOPED_MATRIX *rows =
        matrix_as_operand(run, a, semiring_reads_first(options->semiring), options->transpose_a);
    if (!rows) {
        return NULL;
    }
    SpmvOptions on_part = *options;
    on_part.transpose_a = false;
    on_part.count_later = false;
    run->comm->account.work += matrix_part(rows)->entries;
    SCOPED_MATRIX *piece = matrix_spmv(run, matrix_part(rows), x, &on_part);
    return join_pieces(run, piece, matrix_own_rows(rows));
}

static Matrix *multiply_here(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    run->local_depth++;
    Matrix *product = b ? local_mxm(run, a, b, options) : NULL;
    run->local_depth--;
    return product;
}

/* A product that arrives as blocks of columns, each cut down by `reduce` or `keep` already. */
typedef struct {
    const MxmOptions *options;
    Matrix *entries;
    RowStack sums; /* A row for each block. */
} Blocks;

static void blocks_free(Blocks *blocks) {
    matrix_release(blocks->entries);
    row_stack_free(&blocks->sums);
}

#define SCOPED_BLOCKS CLEANUP(blocks_free) Blocks

static bool blocks_add(Run *run, Blocks *blocks, Matrix *block) {
    if (!block || blocks->options->reduce != REDUCE_NONE) {
        return row_stack_push(run, &blocks->sums, block);
    }
    if (!blocks->entries || blocks->entries->entries == 0) {
        return matrix_replace(&blocks->entries, matrix_retain(block));
    }
    run->plan_depth++; /* Its kernels are no part of the product. */
    SCOPED_MATRIX *both =
        matrix_ewise(run, blocks->entries, block, MULTIPLY_FIRST, true, block->type);
    matrix_replace(&blocks->entries, matrix_keep_per_row(run, both, blocks->options->keep));
    run->plan_depth--;
    return blocks->entries != NULL;
}

static Matrix *blocks_finish(Run *run, const Blocks *blocks) {
    if (blocks->sums.count == 0) {
        return matrix_retain(blocks->entries);
    }
    const Matrix *first = blocks->sums.batches[0];
    MxmOptions by_row = {.semiring = blocks->options->semiring, .reduce = REDUCE_ROWS};
    run->plan_depth++;
    SCOPED_MATRIX *stacked = row_stack_join(run, &blocks->sums, first->type, first->cols);
    SCOPED_MATRIX *side_by_side = matrix_transpose(run, stacked);
    Matrix *sums = matrix_cut_down(run, side_by_side, &by_row);
    run->plan_depth--;
    return sums;
}

/* The part that the process `distance` places on has, while every other gets one too. */
static Matrix *pass_parts(Run *run, Matrix *matrix, int distance) {
    if (distance == 0) {
        return matrix_retain(matrix_part(matrix));
    }
    const RowCuts *cuts = &matrix->distribution->cuts;
    Span wanted[MAX_DEVICES] = {0};
    for (int rank = 0; rank < cuts->count; rank++) {
        wanted[rank] = cuts_rows(cuts, (rank + distance) % cuts->count);
    }
    return matrix_exchange_rows(run, matrix_part(matrix), wanted);
}

/* This process's rows of A and of the mask stay, while the parts of B' pass them as panels. */
static Matrix *multiply_by_panels(Run *run, Matrix *a, Matrix *columns, const MxmOptions *options) {
    SCOPED_BLOCKS blocks = {.options = options};
    int count = run->comm->size;
    for (int distance = 0; distance < count; distance++) {
        SCOPED_MATRIX *panel = pass_parts(run, columns, distance);
        run->progress_depth++;
        SCOPED_MATRIX *block = multiply_here(run, a, panel, options);
        run->progress_depth--;
        if (!blocks_add(run, &blocks, block)) {
            return NULL;
        }
        run_progress(run, (distance + 1.0) / count);
    }
    return blocks_finish(run, &blocks);
}

/* Where only B is distributed, each process multiplies all of A by its own columns. */
static Matrix *multiply_by_columns(Run *run, Matrix *a, Matrix *columns,
                                   const MxmOptions *options) {
    run->comm->account.work += matrix_part(columns)->entries;
    SCOPED_MATRIX *own = multiply_here(run, a, matrix_part(columns), options);
    SCOPED_BLOCKS blocks = {.options = options};
    for (int rank = 0; rank < run->comm->size; rank++) {
        SCOPED_MATRIX *block = matrix_from_rank(run, own, rank);
        if (!blocks_add(run, &blocks, block)) {
            return NULL;
        }
    }
    return blocks_finish(run, &blocks);
}

static Matrix *join_product(Run *run, Matrix *piece, Span rows, const MxmOptions *options) {
    if (!piece || options->reduce == REDUCE_SCALAR) {
        return sum_of_pieces(run, piece, options->semiring);
    }
    uint64_t width = options->reduce == REDUCE_ROWS ? 1 : piece->cols;
    return join_pieces(run, piece, (Span){rows.begin * width, rows.end * width});
}

Matrix *distributed_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    MxmOptions local = *options;
    SCOPED_MATRIX *columns = NULL;
    if (matrix_is_distributed(b)) {
        local.transpose_b = true;
        columns = matrix_as_operand(run, b, semiring_reads_second(options->semiring),
                                    !options->transpose_b);
    }
    SCOPED_MATRIX *mask = matrix_pattern(run, options->mask.pattern);
    /* Its part has the rows of the result that this process computes. */
    Matrix *rows = matrix_is_distributed(a) || options->mask.complement ? a : mask;
    if (failed(&run->error)) {
        return NULL;
    }
    if (!matrix_is_distributed(rows)) {
        return !mask || matrix_require_whole(run, mask)
                   ? multiply_by_columns(run, a, columns, &local)
                   : NULL;
    }
    SCOPED_MATRIX *own_mask = distributed_recut(run, mask, rows);
    if (mask && !own_mask) {
        return NULL;
    }
    local.mask.pattern = matrix_part(own_mask);
    run->comm->account.work += matrix_part(rows)->entries;
    SCOPED_MATRIX *piece = columns ? multiply_by_panels(run, matrix_part(a), columns, &local)
                                   : multiply_here(run, matrix_part(a), b, &local);
    return join_product(run, piece, matrix_own_rows(rows), options);
}

/* Each edge once, towards the end of greater degree, which keeps every row short. */
static bool build_upward(Run *run, Matrix *pattern, const void *unused, Derived *derived) {
    (void)unused;
    SCOPED_MATRIX *degrees = matrix_row_lengths(run, pattern);
    Matrix *part = matrix_part(pattern);
    SCOPED_BUFFER *marks = degrees ? buffer_create(run, part->entries, sizeof(bool)) : NULL;
    if (!marks || !RUN_STEP(mark_upward_edges, run, part, degrees, buffer_data(marks))) {
        return false;
    }
    SCOPED_MATRIX *flags = matrix_with_values(run, part, TYPE_BOOL, marks);
    SCOPED_MATRIX *upward = matrix_where(run, part, flags);
    derived->matrix = matrix_distribute_like(run, upward, pattern);
    return derived->matrix != NULL;
}

bool distributed_triangles(Run *run, Matrix *sparse, uint64_t *total, Matrix **by_vertex) {
    SCOPED_MATRIX *edges =
        by_vertex ? matrix_select(run, sparse, (Select){.kind = SELECT_OFFDIAG})
                  : derive_matrix(run, sparse, (DerivedKey){.name = "upward"}, build_upward, NULL);
    MxmOptions options = {.semiring = semiring_of(MONOID_PLUS, MULTIPLY_PAIR),
                          .type = TYPE_INT64,
                          .mask = {.pattern = edges},
                          .reduce = by_vertex ? REDUCE_ROWS : REDUCE_SCALAR,
                          .transpose_b = true,
                          .method = METHOD_DOT};
    run_note_kernel(run, "triangles_parts");
    SCOPED_MATRIX *sums = matrix_mxm(run, edges, edges, &options);
    return triangles_from_sums(run, sums, total, by_vertex);
}
