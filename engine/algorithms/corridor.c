#include "engine/algorithms/corridor.h"

#include "engine/algorithms/bfs_steps.h"
#include "engine/matrix/draft.h"
#include "engine/ops/ops.h"

static Matrix *depths_from(Run *run, Matrix *forward, Matrix *backward, uint32_t source,
                           uint64_t max_depth) {
    SCOPED_DRAFT depths = {0};
    if (!draft_dense(run, &depths, FORMAT_BITMAP, 1, forward->rows, content_valued(TYPE_INT32))) {
        return NULL;
    }
    LevelSearch search = {.forward = forward,
                          .backward = backward,
                          .vertices = forward->rows,
                          .sources = {source},
                          .source_count = 1,
                          .max_depth = (int32_t)min_u64(max_depth, INT32_MAX),
                          .reached = depths.bitmap,
                          .depths = depths.values};
    uint64_t entries = 0;
    return RUN_STEP(breadth_first, run, &search, &entries) ? draft_finish_bitmap(&depths, entries)
                                                           : NULL;
}

Matrix *edges_between(Run *run, Matrix *forward, Matrix *backward, const PathRequest *request) {
    if (request->max_length == 0) {
        return matrix_empty(run, TYPE_BOOL, forward->rows, forward->cols);
    }
    uint64_t others = request->max_length - 1; /* The edges before and after any one. */
    SCOPED_MATRIX *from_source = depths_from(run, forward, backward, request->source, others);
    SCOPED_MATRIX *to_target =
        from_source ? depths_from(run, backward, forward, request->target, others) : NULL;
    SCOPED_MATRIX *leading_there = matrix_broadcast(run, forward, to_target, LOOKUP_COL);
    SCOPED_MATRIX *before =
        leading_there ? matrix_broadcast(run, leading_there, from_source, LOOKUP_ROW) : NULL;
    SCOPED_MATRIX *lengths =
        matrix_ewise(run, before, leading_there, MULTIPLY_PLUS, false, TYPE_UINT32);
    Filter is_short = {.select = {SELECT_VALUE, COMPARE_LE, scalar_int64((int64_t)others)}};
    SCOPED_MATRIX *kept = matrix_filter(run, lengths, &is_short);
    return matrix_pattern(run, kept);
}
