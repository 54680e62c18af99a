/* Transposing and relabelling. In general the entries' new coordinates are sorted. A transpose
 * with no more columns than entries is done by counting instead, in far less memory. */
#include "engine/cpu/reorder.h"

#include "engine/cpu/operations.h"
#include "engine/cpu/support/assemble.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"
#include "engine/matrix/derived.h"

#define DROPPED UINT64_MAX

typedef struct {
    uint32_t rows;
    uint32_t cols;
    const uint32_t *row_map;
    const uint32_t *col_map;
    bool transposes;
    bool lower_only;

    View source;
    const uint64_t *starts;
    Keyed moved;
} Reordering;

static inline uint64_t moved_key(const Reordering *move, uint32_t row, uint32_t col) {
    row = move->row_map ? move->row_map[row] : row;
    col = move->col_map ? move->col_map[col] : col;
    if (row == NO_INDEX || col == NO_INDEX || (move->lower_only && col >= row)) {
        return DROPPED;
    }
    return move->transposes ? key_of(col, row) : key_of(row, col);
}

/* Counts the entries that stay, and writes them too once there is room. */
static uint64_t move_entries(void *context, Part part) {
    const Reordering move = *(Reordering *)context;
    const View *source = &move.source;
    Cursor cursor = cursor_on(source);
    uint64_t out = move.starts ? move.starts[part.index] : 0;
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        cursor_move(&cursor, slot);
        uint64_t key = moved_key(&move, cursor.row, source->indices[slot]);
        if (move.moved.keys && key != DROPPED) {
            move.moved.keys[out] = key;
            if (source->values) {
                move.moved.payloads[out] = payload_of(source, slot);
            }
        }
        out += key != DROPPED;
    }
    return out;
}

static Matrix *move_by_sorting(Run *run, Matrix *matrix, Reordering move) {
    if (!matrix_view(run, matrix, READ_ENTRIES, &move.source)) {
        return NULL;
    }
    Split split = split_items(run, move.source.slots);
    SCOPED_MEMORY uint64_t *starts = parts_scan(run, split, move_entries, &move);
    SCOPED_KEYED moved = {0};
    if (!starts || !keyed_allocate(run, &moved, starts[split.parts], move.source.values != NULL)) {
        return NULL;
    }
    move.starts = starts;
    move.moved = moved;
    /* Where the new columns already ascend within each new row, a stable sort by row is enough. */
    uint64_t bits = move.col_map ? UINT64_MAX : KEY_ROW_BITS;
    if (!parts_run(run, split, move_entries, &move) || !keyed_sort(run, &moved, bits)) {
        return NULL;
    }
    return assemble_keyed(run, &moved, move.rows, move.cols, &move.source);
}

Matrix *cpu_relabel(Run *run, Matrix *matrix, const Relabel *relabel) {
    Reordering move = {.rows = relabel->rows, .cols = relabel->cols};
    move.row_map = relabel->row_map ? buffer_read(run, relabel->row_map) : NULL;
    move.col_map = relabel->col_map ? buffer_read(run, relabel->col_map) : NULL;
    return failed(&run->error) ? NULL : move_by_sorting(run, matrix, move);
}

Matrix *renamed_lower_triangle(Run *run, Matrix *pattern, const uint32_t *renamed) {
    Reordering move = {.rows = pattern->rows,
                       .cols = pattern->cols,
                       .row_map = renamed,
                       .col_map = renamed,
                       .lower_only = true};
    return move_by_sorting(run, pattern, move);
}

/* The slots are cut into one share for each thread, and each share has a counter for each column:
 * first of its entries there, and then of the entries that precede its next one. */
typedef struct {
    Run *run;
    View source;
    Draft *draft;
    uint64_t shares;
    uint32_t *counters;
    const uint64_t *starts;
} Counting;

static uint64_t count_columns(void *context, Part share) {
    const Counting *counting = context;
    const uint32_t *indices = counting->source.indices;
    uint32_t *counters = counting->counters + share.index * counting->source.cols;
    Pacer pacer = {.run = counting->run};
    for (uint64_t slot = share.begin; slot < share.end && pacer_continues(&pacer, 1); slot++) {
        counters[indices[slot]]++;
    }
    return 0;
}

static uint64_t total_columns(void *context, Part cols) {
    const Counting *counting = context;
    uint64_t total = 0;
    for (uint64_t share = 0; share < counting->shares; share++) {
        for (uint64_t col = cols.begin; col < cols.end; col++) {
            total += counting->counters[share * counting->source.cols + col];
        }
    }
    return total;
}

static uint64_t place_columns(void *context, Part cols) {
    const Counting *counting = context;
    uint32_t place = (uint32_t)counting->starts[cols.index];
    for (uint64_t col = cols.begin; col < cols.end; col++) {
        offset_store(counting->draft->offsets, false, col, place);
        for (uint64_t share = 0; share < counting->shares; share++) {
            uint32_t *counter = &counting->counters[share * counting->source.cols + col];
            uint32_t count = *counter;
            *counter = place;
            place += count;
        }
    }
    return 0;
}

static uint64_t deal_entries(void *context, Part share) {
    const Counting *counting = context;
    const View source = counting->source;
    const Draft draft = *counting->draft;
    uint32_t *places = counting->counters + share.index * source.cols;
    Cursor cursor = cursor_on(&source);
    Pacer pacer = {.run = counting->run};
    for (uint64_t slot = share.begin; slot < share.end && pacer_continues(&pacer, 1); slot++) {
        cursor_move(&cursor, slot);
        uint32_t place = places[source.indices[slot]]++;
        draft.indices[place] = cursor.row;
        if (source.values) {
            value_copy(draft.values, place, source.values, slot, type_size(source.type));
        }
    }
    return 0;
}

static Matrix *transpose_by_counting(Run *run, Matrix *matrix) {
    uint64_t entries = matrix->entries;
    int threads = run_threads(run, entries);
    Split shares =
        split_into(entries, min_u64((uint64_t)threads, 2 * entries / matrix->cols), threads);
    Split cols = split_steps(run, matrix->cols, shares.parts * matrix->cols);
    SCOPED_DRAFT draft = {0};
    SCOPED_MEMORY uint32_t *counters =
        memory_zeroed(run, shares.parts * matrix->cols, sizeof *counters);
    Counting counting = {.run = run, .draft = &draft, .shares = shares.parts, .counters = counters};
    if (!counters || !matrix_view(run, matrix, READ_ENTRIES, &counting.source) ||
        !draft_entries(run, &draft, matrix->cols, matrix->rows, entries, content_of(matrix)) ||
        !draft_offsets(run, &draft, NULL) || !parts_run(run, shares, count_columns, &counting)) {
        return NULL;
    }
    offset_store(draft.offsets, false, matrix->cols, entries);
    SCOPED_MEMORY uint64_t *starts = parts_scan(run, cols, total_columns, &counting);
    counting.starts = starts;
    bool done = starts && parts_run(run, cols, place_columns, &counting) &&
                parts_run(run, shares, deal_entries, &counting);
    return done ? draft_finish(&draft) : NULL;
}

Matrix *cpu_transpose(Run *run, Matrix *matrix) {
    if (matrix->cols > 0 && matrix->cols <= matrix->entries && matrix->entries <= UINT32_MAX) {
        return transpose_by_counting(run, matrix);
    }
    Reordering move = {.rows = matrix->cols, .cols = matrix->rows, .transposes = true};
    return move_by_sorting(run, matrix, move);
}

typedef struct {
    void *numbers;
    bool wide;
} Numbering;

static uint64_t number_slots(void *context, Part part) {
    const Numbering numbering = *(Numbering *)context;
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        offset_store(numbering.numbers, numbering.wide, slot, slot);
    }
    return 0;
}

static bool build_transposed_slots(Run *run, Matrix *pattern, const void *argument,
                                   Derived *derived) {
    (void)argument;
    Type type = pattern->entries > UINT32_MAX ? TYPE_INT64 : TYPE_INT32;
    SCOPED_BUFFER *numbers = buffer_create(run, pattern->entries, type_size(type));
    if (!numbers) {
        return false;
    }
    Numbering numbering = {buffer_data(numbers), type == TYPE_INT64};
    if (!parts_run(run, split_items(run, pattern->entries), number_slots, &numbering)) {
        return false;
    }
    SCOPED_MATRIX *numbered = matrix_with_values(run, pattern, type, numbers);
    derived->matrix = numbered ? cpu_transpose(run, numbered) : NULL;
    return derived->matrix != NULL;
}

Matrix *transposed_slots(Run *run, Matrix *pattern) {
    DerivedKey key = {.name = "column_order"};
    return derive_matrix(run, pattern, key, build_transposed_slots, NULL);
}
