#include "proto/export/export.h"
#include "proto/text/number.h"

static bool is_one_of(char character, const char *set) {
    return character != '\0' && strchr(set, character);
}

/* A spreadsheet skips leading spaces before it decides. It reads -5 as the number that it is. */
static bool looks_like_formula(Cell cell) {
    size_t start = 0;
    while (start < cell.length && cell.text[start] == ' ') {
        start++;
    }
    int64_t number = 0;
    return start < cell.length && is_one_of(cell.text[start], "=+-@\t\r\n") &&
           !parse_int64(cell.text, cell.length, &number);
}

static bool holds(Cell cell, const char *part) {
    return memmem(cell.text, cell.length, part, strlen(part)) != NULL;
}

/* Also quotes what a reader might take for another separator, a comment, padding (a no-break space
 * or a byte-order mark), or the header again. */
static bool needs_quotes(Cell cell) {
    for (size_t i = 0; i < cell.length; i++) {
        if (is_one_of(cell.text[i], ",\"\r\n\t;|#% ")) {
            return true;
        }
    }
    return cell.length == 0 || cell.text[0] == '/' || holds(cell, "\xc2\xa0") ||
           holds(cell, "\xef\xbb\xbf") ||
           (cell.length == strlen("source") && holds(cell, "source"));
}

static void add_text_cell(Text *text, Cell cell, bool verbatim) {
    bool is_quoted = needs_quotes(cell);
    if (is_quoted) {
        text_char(text, '"');
    }
    if (!verbatim && looks_like_formula(cell)) {
        text_char(text, '\'');
    }
    for (size_t i = 0; i < cell.length; i++) {
        if (cell.text[i] == '"') {
            text_char(text, '"');
        }
        text_char(text, cell.text[i]);
    }
    if (is_quoted) {
        text_char(text, '"');
    }
}

static char delimiter_of(const ExportOptions *options) {
    return options->format == EXPORT_TSV ? '\t' : ',';
}

/* A graph's columns are named so that the file loads again as it is. Returns their number. */
static int add_header(Text *text, const Listing *listing, const ExportOptions *options) {
    const Graph *whole = listing->result->whole;
    static const char *const GRAPH_NAMES[COLUMN_KINDS] = {"source", "target", "weight"};
    bool is_graph = options->is_stored && !graph_is_vector(whole);
    int count = is_graph && is_unweighted(whole) ? 2 : listing->column_count;
    for (int i = 0; i < count; i++) {
        text_add(text, is_graph ? GRAPH_NAMES[i] : listing->columns[i].name);
        text_char(text, i + 1 < count ? delimiter_of(options) : '\n');
    }
    return count;
}

void export_csv(Text *text, const Listing *listing, const ExportOptions *options) {
    if (!listing->result->whole) {
        text_add(text, "value\n");
        text_number(text, listing->result->value);
        text_char(text, '\n');
        return;
    }
    int column_count = add_header(text, listing, options);
    for (Cursor cursor = listing_cursor(listing); !text->failed && cursor_next(&cursor);) {
        for (int i = 0; i < column_count; i++) {
            Cell cell = cursor_cell(&cursor, &listing->columns[i]);
            if (cell.text) {
                add_text_cell(text, cell, options->verbatim);
            } else {
                text_number(text, cell.number);
            }
            text_char(text, i + 1 < column_count ? delimiter_of(options) : '\n');
        }
    }
}
