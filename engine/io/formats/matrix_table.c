/* An adjacency matrix written out as a table, with labels above it, to its left, both or neither.
 * Entries are read by position, and take their labels once the whole table is known. */
#include <inttypes.h>

#include "engine/io/formats/layout.h"
#include "engine/matrix/indices.h"

typedef struct {
    bool has_labels[SIDE_COUNT];
    bool has_corner;       /* The header has a field above the rows' labels. */
    Scanner before_header; /* If there is one. */
    uint64_t sizes[SIDE_COUNT];
} MatrixTable;

/* Up to the last field that is not empty. */
static int count_fields(const Sample *sample, int row) {
    const Record *record = sample_row(sample, row);
    if (record->width <= MAX_COLUMNS) {
        return record->count;
    }
    FieldCursor cursor = record_cursor(&sample->before[row], record);
    int count = 0;
    for (TextField field; cursor_next_field(&cursor, &field);) {
        count = field.length > 0 ? cursor.passed : count;
    }
    return count;
}

static bool is_cell(TextField field) {
    return field.length == 0 || field_is_numeric(field) || field_is_among(field, "true false");
}

/* A few words among numbers, such as NA, make a faulty row and no header. */
static bool is_row_of_cells(const Record *record) {
    int words = 0;
    int figures = 0;
    for (int column = 1; column < record->count; column++) {
        words += !is_cell(record->fields[column]);
        figures += is_figure(record->fields[column]);
    }
    return record->count > 1 ? words == 0 || figures > words : is_cell(record_field(record, 0));
}

/* Returns the first row of cells. The header, if there is one, is the row above. */
static int find_cells(const Sample *sample, Choice header, MatrixTable *table) {
    int row = 0;
    while (row <= MAX_TITLE_LINES && !is_row_of_cells(sample_row(sample, row))) {
        row++;
    }
    const Record *record = sample_row(sample, row);
    const Record *below = sample_row(sample, row + 1);
    TextField first = record_field(record, 0);
    /* Labels may be numbers too, and then the corner tells. */
    bool has_numbers_as_names =
        below->count > 0 &&
        (below->width == record->width + 1 || (!is_cell(first) && is_figure(below->fields[0])) ||
         (first.length == 0 && below->fields[0].length > 0 && record->count > 1 &&
          fields_equal(record->fields[1], below->fields[0])));
    int names = row > 0 ? count_fields(sample, row - 1) : 0;
    bool has_names_above =
        names > 0 && names <= record->width && names + 1 >= count_fields(sample, row);
    table->has_labels[SIDE_COLS] =
        header == CHOICE_AUTO ? has_names_above || has_numbers_as_names : header == CHOICE_YES;
    return row + (table->has_labels[SIDE_COLS] && !has_names_above);
}

static bool choose_table(TextFile *file, MatrixTable *table) {
    SCOPED_SAMPLE sample;
    if (!take_sample(file, &sample)) {
        return false;
    }
    int first = find_cells(&sample, file->loader->options->header, table);
    if (first >= sample.count) {
        if (sample.fault.error.status != STATUS_OK) {
            file->fault = sample.fault;
            return false;
        }
        return text_file_refuse_end(file, "its first row of numbers");
    }
    int top = first - table->has_labels[SIDE_COLS];
    if (top > 0) {
        warn_of_title(file->loader, sample_line(&sample, top));
    }
    int widest = 0;
    for (int row = first; row < sample.count; row++) {
        widest = (int)max_u64(widest, count_fields(&sample, row));
    }
    table->has_labels[SIDE_ROWS] = !is_cell(sample_field(&sample, first, 0));
    if (table->has_labels[SIDE_COLS]) {
        int names = count_fields(&sample, top);
        TextField corner = sample_field(&sample, top, 0);
        bool has_named_corner = !is_cell(corner) && is_figure(sample_field(&sample, top, 1));
        table->has_labels[SIDE_ROWS] |= widest > names || corner.length == 0 || has_named_corner;
        table->has_corner = table->has_labels[SIDE_ROWS] && widest <= names;
        table->before_header = sample.before[top];
        table->sizes[SIDE_COLS] = names - table->has_corner;
    } else {
        table->sizes[SIDE_COLS] = widest - table->has_labels[SIDE_ROWS];
    }
    move_head(file, &sample, first);
    file->head.line = sample_line(&sample, top);
    return true;
}

static bool refuse_width(Scanner *scanner, const MatrixTable *table, const Record *record) {
    return scanner_refuse(scanner, STATUS_BAD_FILE, "it has %d fields where the table has %" PRIu64,
                          record->width, table->sizes[SIDE_COLS] + table->has_labels[SIDE_ROWS]);
}

static bool parse_row(const void *format, const Loader *loader, Batch *batch, Scanner *scanner,
                      const Record *record) {
    const MatrixTable *table = format;
    FieldCursor cursor = record_cursor(scanner, record);
    TextField field;
    if (table->has_labels[SIDE_ROWS]) {
        cursor_next_field(&cursor, &field);
        if (!loader_scan_id(loader, batch->companion, SIDE_ROWS, scanner, field)) {
            return false;
        }
        batch->companion->count++;
    }
    if ((uint64_t)(record->width - cursor.passed) < table->sizes[SIDE_COLS]) {
        return refuse_width(scanner, table, record);
    }
    if (!batch_reserve(batch, table->sizes[SIDE_COLS])) {
        return false;
    }
    for (uint32_t col = 0; cursor_next_field(&cursor, &field); col++) {
        Scalar weight;
        if (field.length == 0) {
            continue;
        }
        if (col >= table->sizes[SIDE_COLS]) {
            return refuse_width(scanner, table, record);
        }
        if (!scan_weight(scanner, field, loader->type, loader->decimal, &weight)) {
            return false;
        }
        batch_set_index(batch, SIDE_ROWS, batch->records);
        batch_set_index(batch, SIDE_COLS, col);
        batch_set_number(batch, WEIGHTS, weight);
        batch->count += loader->options->zeros == CHOICE_YES || !scalar_is_zero(weight);
    }
    batch->records++;
    return true;
}

/* Each batch has numbered its rows from 0. */
static bool number_rows(TextFile *file, MatrixTable *table) {
    Loader *loader = file->loader;
    uint64_t rows = 0;
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader_change_batch(loader, i);
        for (uint64_t entry = 0; batch_has_entries(batch) && entry < batch->count; entry++) {
            batch->columns[SIDE_ROWS].codes[entry] += rows;
        }
        rows += batch->records;
    }
    table->sizes[SIDE_ROWS] = rows;
    if (rows > MAX_DIMENSION) {
        return scanner_refuse(&file->head, STATUS_TOO_LARGE,
                              "the table is past the limit of %" PRIu32 " rows", MAX_DIMENSION);
    }
    return rows == table->sizes[SIDE_COLS] || loader->bipartite ||
           scanner_refuse(&file->head, STATUS_AMBIGUOUS,
                          "the table has %" PRIu64 " rows and %" PRIu64
                          " columns of numbers, and so may be cut off; "
                          "give %sbipartite=true if its rows and columns are different things",
                          rows, table->sizes[SIDE_COLS],
                          rows == table->sizes[SIDE_COLS] + 1 && !table->has_labels[SIDE_COLS]
                              ? "header=true if the first row names the columns, or "
                              : "");
}

static bool add_column_labels(TextFile *file, const MatrixTable *table, Batch *labels) {
    Scanner scanner = table->before_header;
    scanner.fault = &file->fault;
    Record record;
    scanner_next(&scanner, &record);
    FieldCursor cursor = record_cursor(&scanner, &record);
    for (TextField field;
         labels->count < table->sizes[SIDE_COLS] && cursor_next_field(&cursor, &field);) {
        if (cursor.passed == 1 && table->has_corner) {
            continue;
        }
        if (field.length == 0) {
            return scanner_refuse(&scanner, STATUS_BAD_FILE, "column %d has no label",
                                  cursor.passed);
        }
        if (!loader_scan_id(file->loader, labels, SIDE_ROWS, &scanner, field)) {
            return false;
        }
        labels->count++;
    }
    return true;
}

static bool add_numbers_as_labels(const Loader *loader, uint64_t count, Batch *labels) {
    int64_t first = loader_first_id(loader);
    for (; labels->count < count; labels->count++) {
        if (!batch_set_id(labels, 0, (Id){.integer = first + (int64_t)labels->count})) {
            return false;
        }
    }
    return true;
}

static bool gather_row_labels(const Loader *loader, Batch *labels) {
    for (size_t i = 0; i < loader->batches.count; i++) {
        Batch *own = loader->batches.items[i]->companion;
        if (!own) {
            continue;
        }
        if (!batch_encode_ids(deal_borrow(loader->deal, own, true), 0) ||
            !run_continues(loader->run)) {
            return false;
        }
        memcpy(labels->columns[0].codes + labels->count, own->columns[0].codes,
               own->count * sizeof(uint32_t));
        labels->count += own->count;
    }
    labels->columns[0].encoded = true;
    return true;
}

/* The dictionary's code for each position on one side. It lasts as long as `kept`. */
static uint32_t *encode_labels(TextFile *file, const MatrixTable *table, Side side,
                               BatchList *kept) {
    Loader *loader = file->loader;
    BatchSchema schema = {.dictionary = loader->dictionaries[side]};
    Batch *labels = batch_list_add(loader->run, kept, &schema, 1);
    if (!labels || !batch_reserve(labels, table->sizes[side])) {
        return NULL;
    }
    bool filled = !table->has_labels[side]
                      ? add_numbers_as_labels(loader, table->sizes[side], labels)
                  : side == SIDE_ROWS ? gather_row_labels(loader, labels)
                                      : add_column_labels(file, table, labels);
    return filled && batch_close(labels) && batch_encode_ids(labels, 0) ? labels->columns[0].codes
                                                                        : NULL;
}

/* Sorts the codes. */
static bool check_labels(TextFile *file, const MatrixTable *table,
                         uint32_t *const codes[SIDE_COUNT]) {
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (sort_distinct(codes[side], table->sizes[side]) < table->sizes[side]) {
            return scanner_refuse(&file->head, STATUS_BAD_FILE,
                                  "two of the table's %s have the same label",
                                  side == SIDE_ROWS ? "rows" : "columns");
        }
    }
    return file->loader->bipartite ||
           memcmp(codes[SIDE_ROWS], codes[SIDE_COLS], table->sizes[SIDE_ROWS] * sizeof(uint32_t)) ==
               0 ||
           scanner_refuse(&file->head, STATUS_AMBIGUOUS,
                          "the columns' labels are not the rows'; give bipartite=true if they are "
                          "different things, or header=false if the columns are the rows in order");
}

static bool apply_labels(TextFile *file, const MatrixTable *table) {
    Loader *loader = file->loader;
    CLEANUP(batch_list_free) BatchList kept = {0};
    uint32_t *codes[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++) {
        bool borrows =
            !table->has_labels[side] && table->has_labels[SIDE_COLS - side] && !loader->bipartite;
        codes[side] = borrows ? NULL : encode_labels(file, table, side, &kept);
        if (!borrows && !codes[side]) {
            return false;
        }
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        codes[side] = codes[side] ? codes[side] : codes[SIDE_COLS - side];
        for (size_t i = 0; i < loader->batches.count; i++) {
            Batch *batch = loader_change_batch(loader, i);
            if (!batch_has_entries(batch)) {
                continue;
            }
            Column *ends = &batch->columns[side];
            for (uint64_t entry = 0; entry < batch->count; entry++) {
                ends->codes[entry] = codes[side][ends->codes[entry]];
            }
            ends->encoded = true;
        }
    }
    return check_labels(file, table, codes);
}

static bool read_table(TextFile *file) {
    Loader *loader = file->loader;
    MatrixTable table = {0};
    choose_dialect(file);
    pass_opening_comments(&file->head);
    if (!choose_table(file, &table)) {
        return false;
    }
    bool is_labelled = table.has_labels[SIDE_ROWS] || table.has_labels[SIDE_COLS];
    loader->declared = !is_labelled;
    loader->lists_vertices = table.has_labels[SIDE_ROWS];
    loader->weighted = true;
    file->needs_whole = true;
    loader->type = loader_ignores_weights(loader) ? TYPE_BOOL : loader->type;
    report_delimiter(&loader->report, &file->head.dialect);
    report_flag(&loader->report, "header", table.has_labels[SIDE_COLS]);
    if (!text_file_parse(file, parse_row, &table) || !check_tags(loader) ||
        !number_rows(file, &table)) {
        return false;
    }
    loader->rows = table.sizes[SIDE_ROWS];
    loader->cols = table.sizes[SIDE_COLS];
    return !is_labelled || apply_labels(file, &table);
}

const Reader MATRIX_READER = {.read_text = read_table, .first_id = 1, .repeats = DUPLICATES_AUTO};
