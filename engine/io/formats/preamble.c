#include "engine/io/formats/preamble.h"

#include <ctype.h>
#include <inttypes.h>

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
    Scanner inside = {line.text + strspn(line.text, "%#"),
                      scanner->at,
                      {.delimiter = BLANKS},
                      .fault = &(Fault){0}};
    words->count = 0;
    scanner_next(&inside, words);
    return true;
}

/* As SNAP's "# Undirected graph" does, and a Matrix Market banner. */
static bool says_undirected(const Record *words) {
    Field first = record_field(words, 0);
    Field second = record_field(words, 1);
    return (field_is(first, "undirected") &&
            (words->count == 1 || field_starts_with(second, "graph") ||
             field_starts_with(second, "network"))) ||
           (field_is(first, "MatrixMarket") && field_is(record_field(words, 4), "symmetric"));
}

/* KONECT opens with "% sym unweighted" and "% EDGES ROWS COLUMNS"; SNAP has "# Nodes: 9 Edges: 8".
 */
Preamble read_preamble(TextFile *file) {
    Intake *intake = file->intake;
    Scanner scanner = file->head;
    int titles = 0;
    Preamble preamble = {0};
    Record words;
    for (bool after_kind = false;
         !intake->dialect.no_comments && next_comment(&scanner, &titles, &words);) {
        Field first = record_field(&words, 0);
        Field count = after_kind ? first : record_field(&words, 3);
        if ((after_kind || field_is(record_field(&words, 2), "Edges:")) &&
            field_as_digits(count, &preamble.edges)) {
            preamble.edges_line = scanner.line;
        }
        intake->undirected |= says_undirected(&words);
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

bool check_stated_count(Intake *intake, const Preamble *preamble) {
    uint64_t found = intake_entries(intake);
    if (preamble->edges_line == 0 || intake->is_partial || found >= preamble->edges) {
        return true;
    }
    /* Some copies of SNAP's files keep one direction of each edge, under the old count. */
    bool is_halved = !preamble->is_konect && 2 * found == preamble->edges;
    Choice directed = intake->options->directed;
    bool is_whole =
        is_halved && (directed == CHOICE_AUTO ? intake->undirected : directed == CHOICE_NO);
    if (!is_whole && intake->options->format == FILE_AUTO) {
        return fail(&intake->run->error, STATUS_BAD_FILE,
                    "line %" PRIu64 ": it declares %" PRIu64 " edges, but the file has %" PRIu64
                    " and may be cut off; give %sformat=edges to load it as it is",
                    preamble->edges_line, preamble->edges, found,
                    is_halved ? "directed=false if it lists each edge one way, or " : "");
    }
    report_warning(&intake->report,
                   "line %" PRIu64 " speaks of %" PRIu64 " edges, but the file has %" PRIu64
                   " and may be cut off",
                   preamble->edges_line, preamble->edges, found);
    return true;
}
