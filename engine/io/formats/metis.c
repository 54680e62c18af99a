/* METIS: "VERTICES EDGES [CODE [CONSTRAINTS]]", and then a line for each vertex in turn, with its
 * neighbours. The code's digits say whether a line starts with the vertex's size, whether its
 * weights follow, and whether each neighbour has the edge's weight after it. */
#include <inttypes.h>

#include "engine/io/formats/sample.h"

typedef struct {
    uint64_t edges;
    uint64_t leading_fields; /* About the vertex itself. */
    bool has_weights;
} Metis;

static bool read_code(Scanner *head, const Record *counts, Metis *metis) {
    uint64_t code = 0;
    uint64_t constraints = 1;
    if (counts->count > 4 || (counts->count > 2 && !field_as_digits(counts->fields[2], &code)) ||
        code > 111 || code / 10 % 10 > 1 || code % 10 > 1) {
        return scanner_refuse(head, STATUS_BAD_FILE,
                              "a METIS file opens with its vertices, its edges, and perhaps a code "
                              "of up to three digits, each 0 or 1");
    }
    if (counts->count > 3 &&
        !scan_size(head, counts->fields[3], "constraints", MAX_COLUMNS, &constraints)) {
        return false;
    }
    metis->leading_fields = code / 100 + code / 10 % 10 * constraints;
    metis->has_weights = code % 10 == 1;
    return true;
}

static bool read_counts(TextFile *file, Metis *metis) {
    Scanner *head = &file->head;
    Record counts;
    TextField line;
    int titles = 0;
    for (Scanner before = *head; scanner_next_line(head, &line); before = *head) {
        before.dialect = head->dialect = declared_dialect(file->loader, line);
        before.end = head->at;
        if (!scanner_peek(before, &counts) ||
            (!is_figure(counts.fields[0]) && titles++ < MAX_TITLE_LINES)) {
            continue;
        }
        if (titles > 0) {
            warn_of_title(file->loader, head->line);
        }
        uint64_t vertices = 0;
        if (!scan_size(head, counts.fields[0], "vertices", MAX_DIMENSION, &vertices) ||
            !scan_size(head, record_field(&counts, 1), "edges", INT64_MAX, &metis->edges)) {
            return false;
        }
        declare_shape(file->loader, vertices, vertices);
        return read_code(head, &counts, metis);
    }
    return text_file_refuse_end(file, "the line that gives the counts");
}

static bool next_filled_field(FieldCursor *cursor, TextField *field) {
    while (cursor_next_field(cursor, field)) {
        if (field->length > 0) {
            return true;
        }
    }
    *field = (TextField){.text = ""};
    return false;
}

static bool parse_vertex(const void *format, const Loader *loader, Batch *batch, Scanner *scanner,
                         const Record *record) {
    const Metis *metis = format;
    FieldCursor cursor = record_cursor(scanner, record);
    TextField field;
    uint32_t vertex = batch->records++;
    if (!batch_reserve(batch, record->width)) {
        return false;
    }
    for (uint64_t i = 0; i < metis->leading_fields; i++) {
        next_filled_field(&cursor, &field);
    }
    while (next_filled_field(&cursor, &field)) {
        batch_set_index(batch, SIDE_ROWS, vertex);
        if (!loader_scan_index(loader, batch, SIDE_COLS, scanner, field)) {
            return false;
        }
        if (metis->has_weights) {
            next_filled_field(&cursor, &field);
        }
        if (loader->weighted && !loader_scan_weight(loader, batch, scanner, field)) {
            return false;
        }
        batch->count++;
    }
    return true;
}

/* Each batch has numbered its lines from 0. Blank lines at the end do not matter. */
static bool number_vertices(const Loader *loader, const Metis *metis, uint64_t line) {
    uint64_t before = 0;
    uint64_t listed = 0;
    uint64_t loops = 0;
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader_change_batch(loader, i);
        uint32_t *sources = batch->columns[SIDE_ROWS].codes;
        listed = batch->count > 0 ? before + sources[batch->count - 1] + 1 : listed;
        for (uint64_t entry = 0; entry < batch->count; entry++) {
            sources[entry] += before;
            loops += sources[entry] == batch->columns[SIDE_COLS].codes[entry];
        }
        before += batch->records;
    }
    if (listed > loader->rows) {
        return fail(&loader->run->error, STATUS_BAD_FILE,
                    "line %" PRIu64 ": it declares %" PRIu32
                    " vertices, but the file has lines for %" PRIu64
                    "; in METIS a blank line is a vertex with no neighbours",
                    line, loader->rows, listed);
    }
    uint64_t ends = loader_entries(loader);
    return loader->is_partial || ends == 2 * metis->edges || ends + loops == 2 * metis->edges ||
           fail(&loader->run->error, STATUS_BAD_FILE,
                "line %" PRIu64 ": it declares %" PRIu64
                " edges, each of which has two ends, but the file lists %" PRIu64 " neighbours; %s",
                line, metis->edges, ends,
                ends < 2 * metis->edges ? "it may be cut off" : "correct the count");
}

static bool read_metis(TextFile *file) {
    Loader *loader = file->loader;
    Metis metis = {0};
    if (!read_counts(file, &metis)) {
        return false;
    }
    if (metis.leading_fields > 0) {
        report_warning(&loader->report, "the vertices' own sizes and weights were left out");
    }
    loader->weighted = metis.has_weights && !loader_ignores_weights(loader);
    loader->undirected = true;
    loader->lists_both_ways = true;
    file->head.dialect.keeps_blank_lines = true;
    return text_file_parse(file, parse_vertex, &metis) &&
           number_vertices(loader, &metis, file->head.line);
}

const Reader METIS_READER = {.read_text = read_metis, .first_id = 1, .repeats = DUPLICATES_AUTO};
