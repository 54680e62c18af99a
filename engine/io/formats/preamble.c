#include "engine/io/formats/preamble.h"

#include <ctype.h>
#include <inttypes.h>

/* A spreadsheet saves a comment as any other row: in quotes, or with its words in cells. A row of
 * ids such as "#sym","#tea" has no space after its mark, and is not taken for one of those. */
static bool read_comment(TextField line, Record *words) {
    static const char BETWEEN_CELLS[] = " \t,;\"";
    bool is_quoted = field_starts_with(line, "\"");
    TextField text = {line.text + is_quoted, line.length - is_quoted, BARE};
    if (!field_starts_with(text, "#") && !field_starts_with(text, "%") &&
        !field_starts_with(text, "//")) {
        return false;
    }
    size_t marks = strspn(text.text, "#%/");
    text = (TextField){text.text + marks, text.length - marks, BARE};
    bool is_tag = text.length > 0 && !strchr(BETWEEN_CELLS, text.text[0]);
    for (words->count = 0; text.length > 0 && words->count < MAX_COLUMNS;) {
        words->fields[words->count] = take_word(&text, is_tag ? " \t" : BETWEEN_CELLS);
        words->count += words->fields[words->count].length > 0;
    }
    return !(is_tag && is_quoted);
}

/* Passes over blank lines and a title, but not an edge of numbers. */
static bool next_comment(Scanner *scanner, int *titles, Record *words) {
    TextField line;
    while (scanner_next_line(scanner, &line)) {
        if (read_comment(line, words)) {
            return true;
        }
        if (line.length > 0 &&
            (isdigit((unsigned char)line.text[0]) || ++*titles > MAX_TITLE_LINES)) {
            break;
        }
    }
    return false;
}

/* As SNAP's "# Undirected graph" does, and a Matrix Market banner. */
static bool says_undirected(const Record *words) {
    TextField first = record_field(words, 0);
    TextField noun = record_field(words, 1);
    noun = field_is_among(noun, "weighted unweighted simple") ? record_field(words, 2) : noun;
    return (field_is(first, "undirected") &&
            (noun.length == 0 || field_starts_with(noun, "graph") ||
             field_starts_with(noun, "network"))) ||
           (field_is(first, "MatrixMarket") && field_is(record_field(words, 4), "symmetric"));
}

/* KONECT opens with "% sym unweighted" and "% EDGES ROWS COLUMNS"; SNAP has "# Nodes: 9 Edges: 8".
 */
Preamble read_preamble(TextFile *file) {
    Loader *loader = file->loader;
    Scanner scanner = file->head;
    int titles = 0;
    Preamble preamble = {0};
    Record words;
    for (bool after_kind = false;
         !loader->dialect.no_comments && next_comment(&scanner, &titles, &words);) {
        TextField first = record_field(&words, 0);
        TextField count = after_kind ? first : record_field(&words, 3);
        if ((after_kind || field_is(record_field(&words, 2), "Edges:")) &&
            field_as_digits(count, &preamble.edges)) {
            preamble.edges_line = scanner.line;
        }
        loader->undirected |= says_undirected(&words);
        after_kind = !preamble.is_konect &&
                     (words.count == 2 || (words.count == 1 && titles == 0)) &&
                     field_is_among(first, "sym asym bip");
        if (after_kind && titles > 0) {
            warn_of_title(loader, scanner.line);
            file->head = scanner;
        }
        if (after_kind) {
            preamble.is_konect = true;
            loader->undirected = field_is(first, "sym");
            loader->bipartite |=
                field_is(first, "bip") && loader->options->bipartite == CHOICE_AUTO;
        }
    }
    return preamble;
}

bool check_stated_count(Loader *loader, const Preamble *preamble) {
    uint64_t found = loader_entries(loader);
    if (preamble->edges_line == 0 || loader->is_partial || found >= preamble->edges) {
        return true;
    }
    /* Some copies of SNAP's files keep one direction of each edge, under the old count. */
    bool is_halved = !preamble->is_konect && 2 * found == preamble->edges;
    Choice directed = loader->options->directed;
    bool is_whole =
        is_halved && (directed == CHOICE_AUTO ? loader->undirected : directed == CHOICE_NO);
    if (!is_whole && loader->options->format == FILE_AUTO) {
        return fail(&loader->run->error, STATUS_BAD_FILE,
                    "line %" PRIu64 ": it declares %" PRIu64 " edges, but the file has %" PRIu64
                    " and may be cut off; give %sformat=edges to load it as it is",
                    preamble->edges_line, preamble->edges, found,
                    is_halved ? "directed=false if it lists each edge one way, or " : "");
    }
    report_warning(&loader->report,
                   "line %" PRIu64 " speaks of %" PRIu64 " edges, but the file has %" PRIu64
                   " and may be cut off",
                   preamble->edges_line, preamble->edges, found);
    return true;
}
