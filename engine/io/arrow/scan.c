/* Each thread takes a piece of its own while there is one, and then helps with the others: a piece
 * is unpacked under its lock, and its slices are taken side by side. */
#include "engine/io/arrow/scan.h"

enum { PIECE_ROW_BITS = 38 };

typedef struct {
    const DatasetPart *part;
    int number;         /* In its part. */
    uint64_t first_row; /* Likewise. */

    pthread_mutex_t lock; /* Guards what follows. */
    ArrowCursor *cursor;
    uint64_t rows_read;
    bool has_ended;
} ScanPiece;

typedef struct {
    const Dataset *dataset;
    const DatasetScan *scan;
    ScanPiece *pieces;
    size_t piece_count;
    size_t next_piece; /* Atomic. */
    int threads;
    bool has_enough;
} Scanning;

/* The fields that one part has the scan's columns in. They ascend. */
typedef struct {
    int fields[MAX_COLUMNS];
    int count;
    int places[MAX_COLUMNS]; /* Of each field of the part among them. */
} FieldChoice;

static void choose_fields(const Scanning *scanning, const DatasetPart *part, FieldChoice *choice) {
    bool is_wanted[MAX_COLUMNS] = {0};
    bool wants_any = false;
    for (int i = 0; i < scanning->scan->column_count; i++) {
        const PartColumn *column = &part->columns[scanning->scan->columns[i]];
        is_wanted[column->field] |= column->storage == STORED_IN_FIELD;
        wants_any |= column->storage == STORED_IN_FIELD;
    }
    /* Some field has to say how many rows there are. */
    for (int i = 0; !wants_any && i < scanning->dataset->column_count; i++) {
        const PartColumn *column = &part->columns[i];
        wants_any =
            column->storage == STORED_IN_FIELD && column->layout.encoding != ENCODING_UNREAD;
        is_wanted[column->field] |= wants_any;
    }
    choice->count = 0;
    for (int field = 0; field < MAX_COLUMNS; field++) {
        if (is_wanted[field]) {
            choice->places[field] = choice->count;
            choice->fields[choice->count++] = field;
        }
    }
}

static void end_piece(const Scanning *scanning, ScanPiece *piece) {
    if (piece->cursor) {
        scanning->dataset->module->end_piece(piece->cursor);
    }
    piece->cursor = NULL;
    __atomic_store_n(&piece->has_ended, true, __ATOMIC_RELAXED);
}

/* The caller holds the lock. False at the end, or on failure. */
static bool read_rows(const Scanning *scanning, ScanPiece *piece, const FieldChoice *choice,
                      struct ArrowArray *rows) {
    const ArrowModule *module = scanning->dataset->module;
    uint64_t most_rows = scanning->scan->first_rows ? scanning->scan->first_rows : SLICE_ROWS;
    if (!piece->cursor && !piece->has_ended) {
        piece->cursor = module->begin_piece(piece->part->file, piece->number, choice->fields,
                                            choice->count, (int64_t)most_rows);
    }
    if (!piece->cursor || !module->next_rows(piece->cursor, rows) || !rows->release) {
        end_piece(scanning, piece);
        return false;
    }
    piece->rows_read += rows->length;
    return true;
}

static bool count_range(const RowSlice *slice, const PartColumn *range, ColumnCells *cells) {
    uint64_t *numbers = pool_allocate(slice->scratch, slice->count, sizeof *numbers);
    for (uint64_t row = 0; numbers && row < slice->count; row++) {
        numbers[row] = (uint64_t)range->start + (slice->first_row + row) * (uint64_t)range->step;
    }
    cells->numbers = numbers;
    return numbers != NULL;
}

static bool decode_column(const RowSlice *slice, const PartColumn *column,
                          const FieldChoice *choice, const struct ArrowArray *rows,
                          ColumnCells *cells) {
    switch (column->storage) {
    case STORED_IN_PATH:
        return cells_repeat(slice->scratch, column->key.text ? &column->key : NULL, cells);
    case STORED_AS_RANGE:
        return count_range(slice, column, cells);
    default:
        return cells_decode(slice->scratch, &column->layout,
                            rows->children[choice->places[column->field]], cells);
    }
}

static bool hand_over(const Scanning *scanning, const ScanPiece *piece, const FieldChoice *choice,
                      const struct ArrowArray *rows, uint64_t rows_before) {
    const DatasetScan *scan = scanning->scan;
    SCOPED_POOL scratch = {.run = scanning->dataset->run};
    RowSlice slice = {
        .scratch = &scratch,
        .part = piece->part,
        .first_row = piece->first_row + rows_before,
        .position = ((uint64_t)(piece - scanning->pieces) << PIECE_ROW_BITS) + rows_before,
        .count = rows->length,
        .columns = pool_allocate(&scratch, scan->column_count, sizeof(ColumnCells)),
    };
    for (int i = 0; slice.columns && i < scan->column_count; i++) {
        int column = scan->columns[i];
        slice.columns[i] =
            (ColumnCells){&scanning->dataset->columns[column].schema, .count = slice.count};
        if (!decode_column(&slice, &piece->part->columns[column], choice, rows,
                           &slice.columns[i])) {
            return false;
        }
    }
    return slice.columns && scan->take(scan->context, &slice);
}

static bool goes_on(const Scanning *scanning) {
    return !scanning->has_enough && run_continues(scanning->dataset->run);
}

static void read_piece(Scanning *scanning, ScanPiece *piece) {
    FieldChoice choice;
    if (__atomic_load_n(&piece->has_ended, __ATOMIC_RELAXED)) {
        return;
    }
    choose_fields(scanning, piece->part, &choice);
    if (choice.count == 0) {
        fail(&scanning->dataset->run->error, STATUS_INVALID,
             "the file has no column of numbers, text or timestamps");
    }
    while (goes_on(scanning)) {
        struct ArrowArray rows;
        pthread_mutex_lock(&piece->lock);
        uint64_t rows_before = piece->rows_read;
        bool has_rows = read_rows(scanning, piece, &choice, &rows);
        pthread_mutex_unlock(&piece->lock);
        if (!has_rows) {
            return;
        }
        hand_over(scanning, piece, &choice, &rows, rows_before);
        rows.release(&rows);
        if (scanning->scan->first_rows) {
            scanning->has_enough = true;
        }
    }
}

static void read_pieces(Scanning *scanning) {
    size_t count = scanning->piece_count;
    size_t own = 0;
    for (size_t next = 0;
         goes_on(scanning) &&
         (next = __atomic_fetch_add(&scanning->next_piece, 1, __ATOMIC_RELAXED)) < count;) {
        own = next;
        read_piece(scanning, &scanning->pieces[own]);
    }
    for (size_t i = 0; i < count && goes_on(scanning); i++) {
        read_piece(scanning, &scanning->pieces[(own + i) % count]);
    }
}

/* Returns about how many rows they have. */
static uint64_t list_pieces(Scanning *scanning) {
    const Dataset *dataset = scanning->dataset;
    ScanPiece *piece = scanning->pieces;
    uint64_t all_rows = 0;
    for (const DatasetPart *part = dataset->parts; part < dataset->parts + dataset->part_count;
         part++) {
        uint64_t rows = 0;
        for (int number = 0; number < part->piece_count; number++) {
            *piece++ = (ScanPiece){part, number, rows, .lock = PTHREAD_MUTEX_INITIALIZER};
            rows += dataset->module->piece_rows(part->file, number);
        }
        all_rows += part->rows < 0 ? part->bytes : rows;
    }
    return all_rows;
}

bool dataset_scan(const Dataset *dataset, const DatasetScan *scan) {
    Run *run = dataset->run;
    Scanning scanning = {.dataset = dataset, .scan = scan};
    for (size_t i = 0; i < dataset->part_count; i++) {
        scanning.piece_count += dataset->parts[i].piece_count;
    }
    SCOPED_MEMORY ScanPiece *pieces = memory_allocate(run, scanning.piece_count, sizeof *pieces);
    if (!pieces) {
        return false;
    }
    scanning.pieces = pieces;
    uint64_t rows = list_pieces(&scanning);
    for (size_t i = 0; scan->pieces && i < scanning.piece_count; i++) {
        pieces[i].has_ended = i < scan->pieces->begin || i >= scan->pieces->end;
    }
    scanning.threads = scan->in_order || scan->first_rows ? 1 : run_threads(run, rows);
#pragma omp parallel num_threads(scanning.threads)
    read_pieces(&scanning);
    for (size_t i = 0; i < scanning.piece_count; i++) {
        end_piece(&scanning, &pieces[i]);
        pthread_mutex_destroy(&pieces[i].lock);
    }
    return run_continues(run);
}
