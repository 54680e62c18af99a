/* A list of vertices: an id on each line, or in one column of a table. */
#include "engine/io/formats/layout.h"

static bool parse_vertex(const void *format, const Loader *loader, Batch *batch, Scanner *scanner,
                         const Record *record) {
    const int *column = format;
    if (!loader_scan_id(loader, batch, SIDE_ROWS, scanner, record_field(record, *column))) {
        return false;
    }
    batch->count++;
    return true;
}

static bool is_header(const Loader *loader, const Record *record) {
    const char *source = loader->options->source;
    if (source && source[strspn(source, "0123456789")] != '\0') {
        return column_given(record, source) != NO_COLUMN;
    }
    return field_is_among(record_field(record, source ? column_given(record, source) : 0),
                          VERTEX_COLUMN_NAMES);
}

static bool only_integers_follow(Scanner scanner, int column) {
    Record record;
    int rows = 0;
    for (int64_t whole = 0; rows < SAMPLE_ROWS && scanner_next(&scanner, &record); rows++) {
        if (!field_as_whole(record_field(&record, column), &whole)) {
            return false;
        }
    }
    return rows > 0;
}

/* Moves the head past the header, if there is one, and any title above it. A header has a usual
 * name, or is the last line of text above integers. */
static void pass_header(TextFile *file, Record *names) {
    Loader *loader = file->loader;
    const char *source = loader->options->source;
    Scanner scanner = file->head;
    scanner.fault = &(Fault){0};
    bool only_prose_above = true;
    for (int row = 0; row <= MAX_TITLE_LINES && scanner_next(&scanner, names); row++) {
        int column = source ? column_given(names, source) : 0;
        bool is_text = !field_is_numeric(record_field(names, column));
        bool is_title_above = row == 0 || only_integers_follow(scanner, column) || source != NULL ||
                              field_is(names->fields[0], "id");
        if ((is_header(loader, names) && is_title_above) ||
            (only_prose_above && is_text && only_integers_follow(scanner, column))) {
            if (row > 0) {
                warn_of_title(loader, scanner.line);
            }
            file->head = scanner;
            file->head.fault = &file->fault;
            return;
        }
        if (!is_text) {
            break;
        }
        only_prose_above &= memchr(names->fields[0].text, ' ', names->fields[0].length) != NULL;
    }
    if (loader->options->header != CHOICE_YES || !scanner_next(&file->head, names)) {
        names->count = 0;
    }
}

bool begin_vertices(Loader *loader) {
    loader->bipartite = false;
    loader->vertices_only = true;
    return loader->options->bipartite != CHOICE_YES ||
           fail(&loader->run->error, STATUS_INVALID,
                "a list of vertices has one side, so it cannot be `bipartite`");
}

static bool read_vertices(TextFile *file) {
    Loader *loader = file->loader;
    const LoadOptions *options = loader->options;
    if (!begin_vertices(loader)) {
        return false;
    }
    file->head.dialect = loader->dialect;
    file->head.dialect.delimiter = WHOLE_LINE;
    if (options->source || options->delimiter) {
        choose_dialect(file);
    }
    pass_opening_comments(&file->head);
    Record names;
    names.count = 0;
    if (options->header != CHOICE_NO) {
        pass_header(file, &names);
    }
    int column = 0;
    if (scanner_failed(&file->head) ||
        (options->source &&
         !find_column(&file->head, &names, "source", options->source, &column))) {
        return false;
    }
    report_flag(&loader->report, "header", names.count > 0);
    believe_header(file, &names);
    return text_file_parse(file, parse_vertex, &column) && check_tags(loader);
}

const Reader VERTICES_READER = {.read_text = read_vertices, .repeats = DUPLICATES_AUTO};
