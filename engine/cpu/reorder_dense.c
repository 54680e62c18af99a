/* Transposing and relabelling a bitmap or full matrix, whose slots need no sorting. */
#include "engine/cpu/reorder.h"
#include "engine/cpu/support/assemble.h"
#include "engine/cpu/support/parts.h"

/* A square of slots whose rows and columns both stay in the cache. */
enum { TILE = 32 };

typedef struct {
    View source;
    Draft *draft;
    const uint32_t *row_map;
    const uint32_t *col_map;
} DenseMove;

static uint64_t transpose_tiles(void *context, Part part) {
    const View source = ((DenseMove *)context)->source;
    const Draft draft = *((DenseMove *)context)->draft;
    size_t size = type_size(source.type);
    uint64_t across = divide_up(source.cols, TILE);
    for (uint64_t tile = part.begin; tile < part.end; tile++) {
        uint64_t top = tile / across * TILE;
        uint64_t left = tile % across * TILE;
        for (uint64_t col = left; col < min_u64(left + TILE, source.cols); col++) {
            for (uint64_t row = top; row < min_u64(top + TILE, source.rows); row++) {
                uint64_t from = row * source.cols + col;
                uint64_t to = col * source.rows + row;
                if (source.values) {
                    value_copy(draft.values, to, source.values, from, size);
                }
                if (source.bitmap) {
                    draft.bitmap[to] = source.bitmap[from];
                }
            }
        }
    }
    return 0;
}

Matrix *transpose_dense(Run *run, Matrix *matrix) {
    SCOPED_DRAFT draft = {0};
    DenseMove move = {.draft = &draft};
    if (!matrix_view(run, matrix, READ_ENTRIES, &move.source) ||
        !draft_dense(run, &draft, matrix->format, matrix->cols, matrix->rows,
                     content_of(&move.source))) {
        return NULL;
    }
    draft.matrix->entries = matrix->entries;
    if (!draft.values && !draft.bitmap) {
        return draft_finish(&draft);
    }
    uint64_t tiles = divide_up(matrix->rows, TILE) * divide_up(matrix->cols, TILE);
    return parts_run(run, split_steps(run, tiles, move.source.slots), transpose_tiles, &move)
               ? draft_finish(&draft)
               : NULL;
}

static uint64_t clear_slots(void *context, Part part) {
    const Draft *draft = ((DenseMove *)context)->draft;
    size_t size = type_size(draft->matrix->type);
    memset(draft->bitmap + part.begin, 0, part.end - part.begin);
    if (draft->values) {
        memset((char *)draft->values + part.begin * size, 0, (part.end - part.begin) * size);
    }
    return 0;
}

/* Returns the entries that stay. */
static uint64_t move_rows(void *context, Part rows) {
    const DenseMove move = *(DenseMove *)context;
    const View *source = &move.source;
    const Draft draft = *move.draft;
    size_t size = type_size(source->type);
    uint64_t entries = 0;
    for (uint64_t row = rows.begin; row < rows.end; row++) {
        uint64_t new_row = move.row_map ? move.row_map[row] : row;
        for (uint64_t col = 0; new_row != NO_INDEX && col < source->cols; col++) {
            uint64_t new_col = move.col_map ? move.col_map[col] : col;
            uint64_t from = row * source->cols + col;
            if (new_col == NO_INDEX || !view_present(source, from)) {
                continue;
            }
            uint64_t to = new_row * draft.matrix->cols + new_col;
            draft.bitmap[to] = 1;
            if (source->values) {
                value_copy(draft.values, to, source->values, from, size);
            }
            entries++;
        }
    }
    return entries;
}

Matrix *relabel_dense(Run *run, Matrix *matrix, const Relabel *relabel) {
    SCOPED_DRAFT draft = {0};
    DenseMove move = {.draft = &draft};
    move.row_map = relabel->row_map ? buffer_read(run, relabel->row_map) : NULL;
    move.col_map = relabel->col_map ? buffer_read(run, relabel->col_map) : NULL;
    uint64_t entries = 0;
    bool done = !failed(&run->error) && matrix_view(run, matrix, READ_ENTRIES, &move.source) &&
                draft_dense(run, &draft, FORMAT_BITMAP, relabel->rows, relabel->cols,
                            content_of(&move.source)) &&
                parts_run(run, split_items(run, matrix_slots(draft.matrix)), clear_slots, &move) &&
                parts_sum(run, split_steps(run, matrix->rows, move.source.slots), move_rows, &move,
                          &entries);
    return done ? draft_finish_bitmap(&draft, entries) : NULL;
}
