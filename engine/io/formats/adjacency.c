/* An adjacency list: on each line, a vertex and then its neighbours. */
#include <ctype.h>

#include "engine/io/formats/sample.h"

static bool ends_with_colon(TextField field) {
    return field.quoting == BARE && field.length > 1 && field.text[field.length - 1] == ':';
}

static bool is_row_of_integers(TextField field) {
    uint32_t at = 0;
    while (at < field.length && (field.text[at] == ' ' || isdigit((unsigned char)field.text[at]))) {
        at++;
    }
    return at == field.length && memchr(field.text, ' ', field.length);
}

/* "1<tab>2,3,4" would otherwise have one neighbour, with a long name, and a line that a spreadsheet
 * has kept in one cell would have none. */
static bool check_is_one_id(const Loader *loader, Scanner *scanner, TextField field) {
    bool has_comma = field.quoting == BARE && memchr(field.text, ',', field.length);
    return loader->options->delimiter || !(has_comma || is_row_of_integers(field)) ||
           scanner_refuse(scanner, STATUS_AMBIGUOUS,
                          "%s may be one id or several; divide all the fields in one way, or give "
                          "`delimiter` if the %s is part of the id",
                          field_quote(field).text, has_comma ? "comma" : "space");
}

static bool parse_neighbours(const void *format, const Loader *loader, Batch *batch,
                             Scanner *scanner, const Record *record) {
    const bool *has_colons = format; /* "1: 2 3" */
    FieldCursor cursor = record_cursor(scanner, record);
    TextField vertex;
    TextField neighbour;
    cursor_next_field(&cursor, &vertex);
    vertex.length -= *has_colons && ends_with_colon(vertex);
    if (vertex.quoting == ESCAPED) {
        field_unescape(&vertex);
    }
    Batch *vertices = batch->companion;
    if (!check_is_one_id(loader, scanner, vertex) ||
        !loader_scan_id(loader, vertices, SIDE_ROWS, scanner, vertex) ||
        !batch_reserve(batch, record->width)) {
        return false;
    }
    vertices->count++;
    while (cursor_next_field(&cursor, &neighbour)) {
        if (neighbour.length == 0 || (cursor.passed == 2 && field_is_among(neighbour, ": ->"))) {
            continue;
        }
        if (!check_is_one_id(loader, scanner, neighbour) ||
            !loader_scan_id(loader, batch, SIDE_ROWS, scanner, vertex) ||
            !loader_scan_id(loader, batch, SIDE_COLS, scanner, neighbour)) {
            return false;
        }
        batch->count++;
    }
    return true;
}

/* A title or a header is text above rows of integers. */
static int count_rows_above(const Sample *sample) {
    int rows = 0;
    for (int row = 0; row < sample->count; row++) {
        Record record = *sample_row(sample, row);
        record.fields[0].length -= ends_with_colon(record.fields[0]);
        if (!is_figure(record.fields[0]) && row == rows && !record_is_digits(&record, 1)) {
            rows++;
        } else if (!record_is_digits(&record, 0)) {
            return 0;
        }
    }
    return rows < sample->count && rows <= MAX_TITLE_LINES + 1 ? rows : 0;
}

static bool read_adjacency(TextFile *file) {
    Loader *loader = file->loader;
    choose_dialect(file);
    pass_opening_comments(&file->head);
    SCOPED_SAMPLE sample;
    if (!take_sample(file, &sample)) {
        return false;
    }
    Choice header = loader->options->header;
    int skipped = header == CHOICE_NO ? 0 : count_rows_above(&sample);
    skipped += header == CHOICE_YES && skipped == 0 && sample.count > 0;
    if (skipped > (header == CHOICE_YES)) {
        warn_of_title(loader, sample_line(&sample, skipped));
    }
    move_head(file, &sample, skipped);

    bool has_colons = ends_with_colon(sample_field(&sample, skipped, 0));
    loader->lists_vertices = true;
    report_delimiter(&loader->report, &file->head.dialect);
    if (!text_file_parse(file, parse_neighbours, &has_colons)) {
        return false;
    }
    loader->may_have_outliers = loader_has_text_unasked(loader);
    return check_tags(loader);
}

const Reader ADJACENCY_READER = {.read_text = read_adjacency, .repeats = DUPLICATES_AUTO};
