/* Edge lists: SNAP, CSV, TSV, KONECT, GraphChallenge and Graphalytics. */
#include <inttypes.h>
#include <stdio.h>

#include "engine/io/formats/layout.h"
#include "engine/io/formats/preamble.h"

enum { MOST_FIELDS_OF_AN_EDGE = 4 }; /* Its ends, a weight and a time. */

/* Files that were joined repeat it to the letter. An edge from "source" to "target" does not. */
static bool repeats_header(const Layout *layout, const Record *record) {
    for (int column = 0; column < layout->names.count; column++) {
        TextField field = record_field(record, column);
        TextField name = layout->names.fields[column];
        if (!fields_equal(field, name) || field.quoting != name.quoting) {
            return false;
        }
    }
    return !field_is_numeric(record_field(record, layout->ids[SIDE_ROWS]));
}

static bool refuse_wide_row(Scanner *scanner, const Layout *layout, const Record *record) {
    char other_reading[160] = "";
    if (layout->has_row_names) {
        snprintf(other_reading, sizeof other_reading,
                 "if the first field is the row's name, as R writes it, give source=%d&target=%d; ",
                 layout->ids[SIDE_ROWS] + 2, layout->ids[SIDE_COLS] + 2);
    } else if (layout->may_be_adjacency) {
        snprintf(other_reading, sizeof other_reading,
                 "if each row is a vertex and its neighbours, give format=adjacency; ");
    }
    bool has_commas = scanner->dialect.delimiter == ',';
    return scanner_refuse(
        scanner, STATUS_AMBIGUOUS,
        "it has %d fields where the %s has %d; %sif %s, put that field in quotes%s; if the last "
        "fields do not matter, give %sweight=none",
        record->count, layout->has_header ? "header" : "first row", layout->most_fields,
        other_reading,
        has_commas ? "a name holds a comma or a weight has a decimal comma"
                   : "a name holds the delimiter",
        has_commas ? " (and give decimal=comma)" : " or give `delimiter`",
        layout->has_row_names ? "its number as `source`, and " : "");
}

/* Whether the line has an edge's fields, each of the kind that the sample has there. */
static bool is_shaped_as_edge(const Layout *layout, const Record *tag) {
    if (tag->count < layout_fields_used(layout) || tag->count > layout->most_fields ||
        (layout->weight != NO_COLUMN && !field_is_numeric(tag->fields[layout->weight])) ||
        has_usual_ends(tag, false)) {
        return false;
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        int column = layout->ids[side];
        if (column > 0 && layout->is_digits[side] && !field_is_numeric(tag->fields[column])) {
            return false;
        }
    }
    return true;
}

/* Among integer ids, "#1 2" is an edge that was struck out, and "#Nodes 5" above them a remark. */
static bool judge_tag(const Layout *layout, Batch *batch, Scanner *scanner, const Record *tag) {
    if (!is_shaped_as_edge(layout, tag)) {
        return true;
    }
    batch_note(batch, NOTE_TAGGED_COMMENT, scanner->line);
    TextField first = tag->fields[0];
    uint32_t marks = min_u64(strspn(first.text, "#%/"), first.length);
    bool is_struck_out =
        field_is_numeric((TextField){first.text + marks, first.length - marks, BARE});
    bool is_above_rows = batch->is_first && batch->count == 0 && !layout->has_header;
    bool starts_with_id = layout->ids[SIDE_ROWS] == 0 || layout->ids[SIDE_COLS] == 0;
    return is_above_rows || (is_struck_out && starts_with_id) || refuse_tag(scanner);
}

static void note_direction(Batch *batch, const Scanner *scanner, TextField type) {
    bool is_undirected = field_is_among(type, "undirected mutual -- <->");
    batch_note(batch, is_undirected ? NOTE_UNDIRECTED_ROW : NOTE_DIRECTED_ROW, scanner->line);
}

static bool settle_direction(Loader *loader) {
    uint64_t directed = loader->noted_lines[NOTE_DIRECTED_ROW];
    uint64_t undirected = loader->noted_lines[NOTE_UNDIRECTED_ROW];
    loader->undirected |= undirected != 0;
    return directed == 0 || undirected == 0 || loader->options->directed != CHOICE_AUTO ||
           fail(&loader->run->error, STATUS_AMBIGUOUS,
                "line %" PRIu64 ": its edge is undirected, but that of line %" PRIu64
                " is not, and a graph is one or the other; give `directed` for all the edges, and "
                "if it is true "
                "list each undirected edge both ways",
                undirected, directed);
}

static bool parse_weight(const Layout *layout, const Loader *loader, Batch *batch, Scanner *scanner,
                         const Record *record) {
    TextField field =
        layout->has_attributes ? weight_attribute(record) : record_field(record, layout->weight);
    if (layout->imaginary == NO_COLUMN) {
        return loader_scan_weight(loader, batch, scanner, field);
    }
    Scalar weight;
    if (!scan_complex_weight(scanner, field, record_field(record, layout->imaginary), loader->type,
                             loader->decimal, &weight)) {
        return false;
    }
    batch_set_number(batch, WEIGHTS, weight);
    return true;
}

static bool parse_edge(const void *format, const Loader *loader, Batch *batch, Scanner *scanner,
                       const Record *record) {
    const Layout *layout = format;
    if (record->is_comment) {
        return judge_tag(layout, batch, scanner, record);
    }
    if (layout->has_header && repeats_header(layout, record)) {
        batch_note(batch, NOTE_REPEATED_HEADER, scanner->line);
        return true;
    }
    if (record->count > layout->most_fields) {
        return refuse_wide_row(scanner, layout, record);
    }
    if (!loader->weighted && !loader->options->weight && has_attributes(record) &&
        weight_attribute(record).length > 0) {
        return scanner_refuse(scanner, STATUS_BAD_FILE,
                              "it has a weight, unlike the first edge; give every edge one, or "
                              "give weight=none");
    }
    bool is_reversed = layout->has_arrows && arrow_points_back(record_field(record, 1));
    for (Side side = 0; side < SIDE_COUNT; side++) {
        int column = layout->ids[is_reversed ? SIDE_COLS - side : side];
        if (!loader_scan_id(loader, batch, side, scanner, record_field(record, column))) {
            return false;
        }
    }
    if (loader->weighted && !parse_weight(layout, loader, batch, scanner, record)) {
        return false;
    }
    if (layout->direction != NO_COLUMN) {
        note_direction(batch, scanner, record_field(record, layout->direction));
    }
    batch->count++;
    return true;
}

void report_columns(Loader *loader, const Layout *layout, const Record *first) {
    LoadReport *report = &loader->report;
    report_text(report, "source", column_label(&layout->names, layout->ids[SIDE_ROWS]).text);
    report_text(report, "target", column_label(&layout->names, layout->ids[SIDE_COLS]).text);
    report_text(report, "weight",
                layout->has_attributes ? "weight"
                : loader->weighted     ? column_label(&layout->names, layout->weight).text
                                       : "none");
    for (int column = 0; column < (int)max_u64(layout->names.count, first->count); column++) {
        loader_name_column(loader, column_label(&layout->names, column).text);
    }
    bool asks_for_ones = loader->type != TYPE_AUTO || loader->options->duplicates == DUPLICATES_SUM;
    if (layout->unread_numbers != NO_COLUMN && !loader->weighted &&
        (!asks_for_ones || loader->options->is_for_patch)) {
        report_text(report, UNREAD_NUMBERS_FACT,
                    column_label(&layout->names, layout->unread_numbers).text);
    }
    char unused[160] = "";
    const Record *columns = layout->has_header ? &layout->names : first;
    int count = layout->has_attributes ? 0 : columns->count;
    for (int column = has_arrow(columns) ? 2 : 0; column < count; column++) {
        size_t used = strlen(unused);
        if (column != layout->ids[SIDE_ROWS] && column != layout->ids[SIDE_COLS] &&
            column != layout->weight && column != layout->imaginary &&
            column != layout->direction && !(column == 0 && layout->has_index) &&
            columns->fields[column].length > 0) {
            snprintf(unused + used, sizeof unused - used, "%s%s", used > 0 ? ", " : "",
                     column_label(&layout->names, column).text);
        }
    }
    if (unused[0] && !loader->options->weight) {
        report_warning(report,
                       "these columns were left out: %s; `weight` chooses the one that "
                       "holds the weights",
                       unused);
    }
}

static void report_ambiguities(Loader *loader, const Layout *layout, bool is_export) {
    const uint64_t *noted = loader->noted_lines;
    bool is_text_unasked =
        noted[NOTE_TEXT_ID] != 0 && loader->options->id_type == ID_TYPE_AUTO && !is_export;
    loader->may_have_outliers = !is_export && loader_has_text_unasked(loader);
    if (is_text_unasked && layout->has_numeric_ids) {
        loader->has_numbers_as_text = true;
        report_warning(&loader->report,
                       "the ids are text, since line %" PRIu64 " has one that is not a plain "
                       "integer; id_type=integer reads 007 and 7.0 as 7",
                       noted[NOTE_TEXT_ID]);
    }
    if (noted[NOTE_REPEATED_HEADER] != 0) {
        report_warning(&loader->report, "line %" PRIu64 " repeats the header, and was left out",
                       noted[NOTE_REPEATED_HEADER]);
    }
}

/* Spreadsheets, which save with tabs and semicolons, may group thousands with points. */
static bool check_points(TextFile *file, const Layout *layout) {
    return !layout->may_group_by_points || file->loader->decimal != DECIMAL_UNSTATED ||
           scanner_refuse(
               &file->head, STATUS_AMBIGUOUS,
               "each weight that has a point is like 1.500; give decimal=point if those are "
               "fractions, or decimal=comma if the point separates thousands");
}

static bool check_line_ends(Loader *loader, const Record *first) {
    return loader->lines > 1 || first->count <= MOST_FIELDS_OF_AN_EDGE || has_attributes(first) ||
           loader->options->format == FILE_EDGES ||
           fail(&loader->run->error, STATUS_AMBIGUOUS,
                "line 1: it is the only line and has %d fields, so the line ends may have been "
                "stripped, as `curl -d` does; use `curl -T`, or give format=edges",
                first->count);
}

/* An array of two or three rows, such as PyTorch Geometric's edge_index, has an edge in each
 * column. */
static bool check_not_transposed(TextFile *file, const Layout *layout, const Record *first) {
    const Loader *loader = file->loader;
    uint64_t rows = loader_entries(loader);
    bool is_flat =
        !loader->is_partial && rows >= 2 && rows <= 3 && first->count > MOST_FIELDS_OF_AN_EDGE;
    int64_t whole = 0;
    for (int column = 0; is_flat && column < first->count; column++) {
        is_flat = field_as_whole(first->fields[column], &whole);
    }
    return !is_flat || layout->has_header || !layout->ends_by_position ||
           loader->options->format == FILE_EDGES ||
           scanner_refuse(
               &file->head, STATUS_AMBIGUOUS,
               "the file has %" PRIu64 " long rows, which may be all the sources and all "
               "the targets; save it transposed, or give format=edges if each row is an edge",
               rows);
}

static bool read_edges(TextFile *file) {
    Loader *loader = file->loader;
    if (loader->options->format == FILE_AUTO && !check_not_foreign(&file->head)) {
        return false;
    }
    Preamble preamble = read_preamble(file);
    Layout layout;
    choose_dialect(file);
    if (!choose_layout(file, preamble.is_konect, &layout) || !check_points(file, &layout)) {
        return false;
    }
    Record first;
    Scanner ahead = file->head;
    ahead.fault = &(Fault){0};
    if (!scanner_next(&ahead, &first)) {
        first.count = 0;
        bool may_be_empty =
            layout.skips_row || loader->options->ids_from || loader->options->format == FILE_EDGES;
        if (!scanner_failed(&ahead) && !(file->ended && may_be_empty)) {
            file->head.line = ahead.tagged_line ? ahead.tagged_line : file->head.line;
            return ahead.tagged_line && loader->options->comments == CHOICE_AUTO
                       ? refuse_tag(&file->head)
                       : text_file_refuse_end(file, "its first edge");
        }
    }
    layout.has_arrows = layout.ends_by_position && layout.ids[SIDE_COLS] == 2 && has_arrow(&first);
    layout.direction = layout.has_arrows ? 1 : layout.direction;
    loader->weighted = layout.weight != NO_COLUMN || layout.has_attributes;
    file->has_plain_lines = layout.ids[SIDE_ROWS] == 0 && layout.ids[SIDE_COLS] == 1 &&
                            (!loader->weighted || layout.weight == 2) &&
                            layout.imaginary == NO_COLUMN;
    report_delimiter(&loader->report, &file->head.dialect);
    report_flag(&loader->report, "header", layout.skips_row);
    report_columns(loader, &layout, &first);
    file->head.dialect.keeps_tags = loader->options->comments == CHOICE_AUTO;
    if (!text_file_parse(file, parse_edge, &layout)) {
        return false;
    }
    report_ambiguities(loader, &layout, file->head.dialect.guards_formulas);
    return check_tags(loader) && check_line_ends(loader, &first) &&
           check_not_transposed(file, &layout, &first) &&
           check_first_row_is_edge(file, &layout, &first) && settle_direction(loader) &&
           check_stated_count(loader, &preamble);
}

const Reader EDGES_READER = {.read_text = read_edges, .repeats = DUPLICATES_AUTO};
