/* Edge lists: SNAP, CSV, TSV, KONECT, GraphChallenge and Graphalytics. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "engine/io/formats/layout.h"

/* What the opening comments say. */
typedef struct {
    bool is_konect;
    uint64_t edges;
    uint64_t edges_line; /* 0 if they give no count. */
} Preamble;

/* Passes over blank lines and a title, but not an edge of numbers. */
static bool next_comment(Scanner *scanner, int *titles, Record *words) {
    Field line = {0};
    while (line.length == 0 || (line.text[0] != '%' && line.text[0] != '#')) {
        if (line.length > 0 &&
            (isdigit((unsigned char)line.text[0]) || ++*titles > MAX_TITLE_LINES)) {
            return false;
        }
        if (!scanner_next_line(scanner, &line)) {
            return false;
        }
    }
    Scanner inside = {line.text + 1, scanner->at, {.delimiter = BLANKS}, .fault = &(Fault){0}};
    words->count = 0;
    scanner_next(&inside, words);
    return true;
}

/* KONECT opens with "% sym unweighted" and "% EDGES ROWS COLUMNS"; SNAP has "# Nodes: 9 Edges: 8".
 */
static Preamble read_preamble(TextFile *file) {
    Intake *intake = file->intake;
    Scanner scanner = file->head;
    int titles = 0;
    Preamble preamble = {0};
    Record words;
    for (bool after_kind = false; next_comment(&scanner, &titles, &words);) {
        Field first = record_field(&words, 0);
        Field count = after_kind ? first : record_field(&words, 3);
        if ((after_kind || field_is(record_field(&words, 2), "Edges:")) &&
            field_as_digits(count, &preamble.edges)) {
            preamble.edges_line = scanner.line;
        }
        after_kind = !preamble.is_konect &&
                     (words.count == 2 || (words.count == 1 && titles == 0)) &&
                     field_is_among(first, "sym asym bip");
        if (after_kind && titles > 0) {
            warn_of_title(intake, scanner.line);
            file->head = scanner;
        }
        if (after_kind) {
            preamble.is_konect = true;
            intake->undirected = field_is(first, "sym");
            intake->bipartite |=
                field_is(first, "bip") && intake->options->bipartite == CHOICE_AUTO;
        }
    }
    return preamble;
}

/* Files that were joined repeat it to the letter. An edge from "source" to "target" does not. */
static bool repeats_header(const Layout *layout, const Record *record) {
    for (int column = 0; column < layout->names.count; column++) {
        Field field = record_field(record, column);
        Field name = layout->names.fields[column];
        if (!fields_equal(field, name) || field.quoting != name.quoting) {
            return false;
        }
    }
    return !field_is_numeric(record_field(record, layout->ids[SIDE_ROWS]));
}

static bool refuse_wide_row(Scanner *scanner, const Layout *layout, const Record *record) {
    return scanner_refuse(
        scanner, STATUS_AMBIGUOUS,
        "it has %d fields where the %s has %d; if %s, put that field in quotes%s; if the extra "
        "fields do not matter, give weight=none",
        record->count, layout->has_header ? "header" : "first row", layout->most_fields,
        scanner->dialect.delimiter == ',' ? "a name holds a comma or a weight has a decimal comma"
                                          : "a name holds the delimiter",
        scanner->dialect.delimiter == ',' ? " (and give decimal=comma)" : " or give `delimiter`");
}

static bool parse_edge(const void *format, const Intake *intake, Batch *batch, Scanner *scanner,
                       const Record *record) {
    const Layout *layout = format;
    if (layout->has_header && repeats_header(layout, record)) {
        batch_note(batch, NOTE_REPEATED_HEADER, scanner->line);
        return true;
    }
    if (record->count > layout->most_fields) {
        return refuse_wide_row(scanner, layout, record);
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (!intake_scan_id(intake, batch, side, scanner,
                            record_field(record, layout->ids[side]))) {
            return false;
        }
    }
    Field weight =
        layout->has_attributes ? weight_attribute(record) : record_field(record, layout->weight);
    if (intake->weighted && !intake_scan_weight(intake, batch, scanner, weight)) {
        return false;
    }
    batch->count++;
    return true;
}

static QuotedId column_label(const Layout *layout, int column) {
    QuotedId label;
    Field name = record_field(&layout->names, column);
    if (name.length > 0) {
        snprintf(label.text, sizeof label.text, "%.*s", (int)name.length, name.text);
    } else {
        snprintf(label.text, sizeof label.text, "%d", column + 1);
    }
    return label;
}

static void report_layout(Intake *intake, const Layout *layout, char delimiter,
                          const Record *first) {
    LoadReport *report = &intake->report;
    report_text(report, "delimiter", delimiter == BLANKS ? "space" : (char[]){delimiter, '\0'});
    report_flag(report, "header", layout->has_header);
    report_text(report, "source", column_label(layout, layout->ids[SIDE_ROWS]).text);
    report_text(report, "target", column_label(layout, layout->ids[SIDE_COLS]).text);
    report_text(report, "weight",
                layout->has_attributes ? "weight"
                : intake->weighted     ? column_label(layout, layout->weight).text
                                       : "none");
    char unused[160] = "";
    const Record *columns = layout->has_header ? &layout->names : first;
    int count = layout->has_attributes ? 0 : columns->count;
    for (int column = has_arrow(columns) ? 2 : 0; column < count; column++) {
        size_t used = strlen(unused);
        if (column != layout->ids[SIDE_ROWS] && column != layout->ids[SIDE_COLS] &&
            column != layout->weight && columns->fields[column].length > 0) {
            snprintf(unused + used, sizeof unused - used, "%s%s", used > 0 ? ", " : "",
                     column_label(layout, column).text);
        }
    }
    if (unused[0] && !intake->options->weight) {
        report_warning(report,
                       "these columns were left out: %s; `weight` chooses the one that "
                       "holds the weights",
                       unused);
    }
}

static bool check_stated_count(Intake *intake, const Preamble *preamble) {
    uint64_t found = intake_entries(intake);
    if (preamble->edges_line == 0 || found >= preamble->edges) {
        return true;
    }
    /* Some copies of SNAP's files keep one direction of each edge, under the old count. */
    bool is_halved = !preamble->is_konect && 2 * found == preamble->edges;
    if (!is_halved && intake->options->format == FILE_AUTO) {
        return fail(&intake->run->error, STATUS_BAD_FILE,
                    "line %" PRIu64 ": it declares %" PRIu64 " edges, but the file has %" PRIu64
                    " and may be cut off; give format=edges to load it as it is",
                    preamble->edges_line, preamble->edges, found);
    }
    report_warning(&intake->report,
                   "line %" PRIu64 " speaks of %" PRIu64 " edges, but the file has %" PRIu64
                   " and may be cut off",
                   preamble->edges_line, preamble->edges, found);
    return true;
}

/* Whether the first row is "ROWS COLUMNS ENTRIES" of a Matrix Market file that lost its banner. */
static bool opens_with_sizes(const Intake *intake, const Record *first) {
    uint64_t sizes[3] = {0};
    for (int i = 0; i < 3; i++) {
        if (!field_as_digits(record_field(first, i), &sizes[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < intake->batches.count; i++) {
        const Column *ends = intake->batches.items[i]->columns;
        if (ends[SIDE_ROWS].largest > sizes[0] || ends[SIDE_COLS].largest > sizes[1]) {
            return false;
        }
    }
    return sizes[2] + 1 == intake_entries(intake);
}

static void report_doubts(Intake *intake, const Layout *layout, const Record *first) {
    const uint64_t *noted = intake->noted_lines;
    if (noted[NOTE_TEXT_ID] != 0 && layout->has_numeric_ids &&
        intake->options->id_type == ID_TYPE_AUTO) {
        report_warning(&intake->report,
                       "the ids are text, since line %" PRIu64 " has one that is not a plain "
                       "integer; id_type=integer reads 007 and 7.0 as 7",
                       noted[NOTE_TEXT_ID]);
    }
    if (noted[NOTE_TAGGED_COMMENT] != 0 && (noted[NOTE_TEXT_ID] != 0 || first->count == 0)) {
        report_warning(&intake->report,
                       "line %" PRIu64 " and any like it were left out as comments; put an id "
                       "that starts with # or %% in quotes",
                       noted[NOTE_TAGGED_COMMENT]);
    }
    if (layout->may_group_by_points && intake->decimal == DECIMAL_UNSTATED) {
        report_warning(&intake->report, "weights such as 1.500 were read as fractions; if the "
                                        "point separates thousands, give decimal=comma");
    }
    if (noted[NOTE_REPEATED_HEADER] != 0) {
        report_warning(&intake->report, "line %" PRIu64 " repeats the header, and was left out",
                       noted[NOTE_REPEATED_HEADER]);
    }
    if (layout->names.count == 0 && opens_with_sizes(intake, first)) {
        report_warning(&intake->report, "the first row was read as an edge, but looks like a "
                                        "matrix's sizes; if it is, give format=mtx");
    }
}

static bool check_line_ends(Intake *intake, const Record *first) {
    const int most_for_one_edge = 4;
    return intake->lines > 1 || first->count <= most_for_one_edge || has_attributes(first) ||
           intake->options->format == FILE_EDGES ||
           fail(&intake->run->error, STATUS_AMBIGUOUS,
                "line 1: it is the only line and has %d fields, so the line ends may have been "
                "stripped, as `curl -d` does; use `curl -T`, or give format=edges",
                first->count);
}

static bool read_edges(TextFile *file) {
    Intake *intake = file->intake;
    if (intake->options->format == FILE_AUTO && !check_not_foreign(&file->head)) {
        return false;
    }
    Preamble preamble = read_preamble(file);
    Layout layout;
    choose_dialect(file);
    if (!choose_layout(file, preamble.is_konect, &layout)) {
        return false;
    }
    Record first;
    Scanner ahead = file->head;
    ahead.fault = &(Fault){0};
    if (!scanner_next(&ahead, &first)) {
        first.count = 0;
        bool may_be_empty =
            layout.has_header || intake->options->ids_from || intake->options->format == FILE_EDGES;
        if (!scanner_failed(&ahead) && !(file->ended && may_be_empty)) {
            return text_file_refuse_end(file, "its first edge");
        }
    }
    intake->weighted = layout.weight != NO_COLUMN || layout.has_attributes;
    file->has_plain_lines = layout.ids[SIDE_ROWS] == 0 && layout.ids[SIDE_COLS] == 1 &&
                            (!intake->weighted || layout.weight == 2);
    report_layout(intake, &layout, file->head.dialect.delimiter, &first);
    if (!text_file_parse(file, parse_edge, &layout)) {
        return false;
    }
    report_doubts(intake, &layout, &first);
    return check_line_ends(intake, &first) && check_stated_count(intake, &preamble);
}

const Reader EDGES_READER = {.read_text = read_edges, .repeats = DUPLICATES_AUTO};
