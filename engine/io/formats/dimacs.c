/* DIMACS: "p sp VERTICES ARCS" and then "a FROM TO WEIGHT", or "p edge" and then "e FROM TO",
 * perhaps with a weight. */
#include "engine/io/formats/formats.h"

typedef struct {
    bool has_arcs;
    bool has_weights;
} Problem;

/* Moves past the problem line, and takes up its dialect. */
static bool find_problem(Scanner *scanner, const Loader *loader, Record *record, bool *titled) {
    TextField line;
    Scanner before = *scanner;
    for (int titles = 0; titles <= MAX_TITLE_LINES && scanner_next_line(scanner, &line);
         before = *scanner) {
        before.end = scanner->at;
        before.dialect = declared_dialect(loader, line);
        before.dialect.c_comments = true;
        if (!scanner_peek(before, record)) {
            continue;
        }
        int64_t whole = 0;
        if (field_is(record->fields[0], "p") && record->count >= 4 &&
            !field_is_numeric(record->fields[1]) && field_is_numeric(record->fields[2]) &&
            field_is_numeric(record->fields[3]) &&
            (titles == 0 || field_is_among(record->fields[1], "sp edge col"))) {
            scanner->dialect = before.dialect;
            *titled = titles > 0;
            return true;
        }
        titles += field_as_whole(record->fields[0], &whole) ? MAX_TITLE_LINES + 1 : 1;
    }
    return false;
}

static bool looks_like_dimacs(Scanner head) {
    Record record;
    bool titled = false;
    return find_problem(&head, &(Loader){.dialect.quotes = true}, &record, &titled) &&
           field_is_among(record.fields[1], "sp edge edges col max min");
}

static bool parse_arc(const void *format, const Loader *loader, Batch *batch, Scanner *scanner,
                      const Record *record) {
    const Problem *problem = format;
    TextField kind = record->fields[0];
    if (kind.length != 1 || !strchr(problem->has_arcs ? "aA" : "eE", kind.text[0])) {
        return scanner_refuse(scanner, STATUS_BAD_FILE, "it starts with %s where `%s` is expected",
                              field_quote(kind).text,
                              problem->has_arcs ? "a FROM TO WEIGHT" : "e FROM TO");
    }
    if (!loader_scan_index(loader, batch, SIDE_ROWS, scanner, record_field(record, 1)) ||
        !loader_scan_index(loader, batch, SIDE_COLS, scanner, record_field(record, 2)) ||
        (loader->weighted &&
         !loader_scan_weight(loader, batch, scanner, record_field(record, 3)))) {
        return false;
    }
    batch->count++;
    return check_extra_fields(loader, batch, scanner, record, problem->has_weights ? 4 : 3);
}

static bool read_dimacs(TextFile *file) {
    Loader *loader = file->loader;
    Scanner *head = &file->head;
    Record record;
    bool titled = false;
    if (!find_problem(head, loader, &record, &titled)) {
        return scanner_refuse(head, STATUS_BAD_FILE,
                              "a DIMACS file needs `p sp VERTICES ARCS` before its arcs");
    }
    if (!field_is_among(record.fields[1], "sp edge edges col")) {
        return scanner_refuse(head, STATUS_INVALID,
                              "the DIMACS problem %s is not a plain graph; sp and edge are read",
                              field_quote(record.fields[1]).text);
    }
    uint64_t vertices = 0;
    uint64_t arcs = 0;
    if (!scan_size(head, record.fields[2], "vertices", MAX_DIMENSION, &vertices) ||
        !scan_size(head, record.fields[3], "arcs", INT64_MAX, &arcs)) {
        return false;
    }
    if (titled) {
        warn_of_title(loader, head->line);
    }
    Problem problem = {.has_arcs = field_is(record.fields[1], "sp")};
    problem.has_weights = problem.has_arcs || (scanner_peek(*head, &record) &&
                                               field_is_numeric(record_field(&record, 3)));
    declare_shape(loader, vertices, vertices);
    loader->weighted = problem.has_weights && !loader_ignores_weights(loader);
    loader->undirected = !problem.has_arcs;
    return text_file_parse(file, parse_arc, &problem) && check_declared(loader, arcs, head->line);
}

const Reader DIMACS_READER = {
    .recognises_text = looks_like_dimacs,
    .read_text = read_dimacs,
    .first_id = 1,
    .repeats = DUPLICATES_MIN,
};
