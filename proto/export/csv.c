#include "engine/base/charconv.h"
#include "engine/io/text/formula.h"
#include "proto/export/export.h"

static bool is_one_of(char character, const char *set) {
    return character != '\0' && strchr(set, character);
}

/* A spreadsheet reads -5 as the number that it is. */
static bool needs_guard(ListingCell cell) {
    int64_t number = 0;
    return text_is_guarded(cell.text, cell.length) ||
           (text_starts_as_formula(cell.text, cell.length) &&
            parse_int64(cell.text, cell.length, &number) != PARSE_OK);
}

static bool holds(ListingCell cell, const char *part) {
    return memmem(cell.text, cell.length, part, strlen(part)) != NULL;
}

/* Also quotes what a reader might take for another separator, a comment, padding (a no-break space
 * or a byte-order mark), or the header again. */
bool csv_needs_quotes(ListingCell cell) {
    for (size_t i = 0; i < cell.length; i++) {
        if (is_one_of(cell.text[i], ",\"\r\n\t;|#% ")) {
            return true;
        }
    }
    return cell.length == 0 || cell.text[0] == '/' || holds(cell, "\xc2\xa0") ||
           holds(cell, "\xef\xbb\xbf") ||
           (cell.length == strlen("source") && (holds(cell, "source") || holds(cell, "target")));
}

void csv_add_text(Text *text, ListingCell cell, bool verbatim, bool is_quoted) {
    if (is_quoted) {
        text_char(text, '"');
    }
    if (!verbatim && needs_guard(cell)) {
        text_char(text, FORMULA_GUARD);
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

typedef bool CellTest(ListingCell cell);

/* Of a column of text. A few selected entries are judged by their own ids, so as not to read all.
 */
static bool has_id_that(const Listing *listing, const ListingColumn *column, CellTest *test) {
    if (listing_is_selected(listing) && listing->count < column->ids->count) {
        for (ListingCursor cursor = listing_cursor(listing); cursor_next(&cursor);) {
            ListingCell cell = cursor_cell(&cursor, column);
            if (!cell.is_null && test(cell)) {
                return true;
            }
        }
        return false;
    }
    for (uint32_t index = 0; index < column->ids->count; index++) {
        if (test(cell_of_id(column->ids, index))) {
            return true;
        }
    }
    return false;
}

static bool is_no_integer(ListingCell cell) {
    int64_t number = 0;
    return !id_as_integer((Id){.text = cell.text, .length = cell.length}, &number);
}

/* Such ids would load again as integers, unless they are quoted under a marked header. Letters sort
 * after digits, so the last id settles most sets. */
static bool passes_for_integers(const Listing *listing, const ListingColumn *column) {
    return column_is_text(column) && column->ids->count > 0 &&
           !is_no_integer(cell_of_id(column->ids, column->ids->count - 1)) &&
           !has_id_that(listing, column, is_no_integer);
}

bool csv_needs_vouching(ListingCell cell) {
    return needs_guard(cell) || holds(cell, "\n") || holds(cell, "\r");
}

/* Whether the header must vouch for the file, as formula.h has it. That also tells a load to trust
 * the quotes round a line break. */
static bool needs_marked_header(const Listing *listing) {
    for (int i = 0; i < listing->column_count; i++) {
        const ListingColumn *column = &listing->columns[i];
        bool is_new = column_is_text(column) &&
                      (i == 0 || listing_is_selected(listing) || column->ids != column[-1].ids);
        if (is_new && (passes_for_integers(listing, column) ||
                       has_id_that(listing, column, csv_needs_vouching))) {
            return true;
        }
    }
    return false;
}

/* Complex values take two columns. */
static void add_value_name(Text *text, const char *name, Type type, char delimiter) {
    if (type_is_complex(type)) {
        text_format(text, "%s_re%c%s_im", name, delimiter, name);
    } else {
        text_add(text, name);
    }
}

const char *column_heading(const Listing *listing, const ListingColumn *column,
                           const ExportOptions *options) {
    static const char *const GRAPH_NAMES[] = {
        [COLUMN_ROW] = "source", [COLUMN_COL] = "target", [COLUMN_VALUE] = "weight"};
    bool is_edge_list = (options->format == EXPORT_CSV || options->format == EXPORT_TSV ||
                         export_is_columnar(options->format)) &&
                        options->is_stored && !graph_is_vector(listing->result->whole);
    return is_edge_list && column->kind <= COLUMN_VALUE ? GRAPH_NAMES[column->kind] : column->name;
}

/* Returns the number of columns. */
static int add_header(Text *text, const Listing *listing, const ExportOptions *options) {
    const Graph *whole = listing->result->whole;
    bool is_graph = options->is_stored && !graph_is_vector(whole);
    int count = is_graph && is_unweighted(whole) ? 2 : listing->column_count;
    bool is_marked = !options->verbatim && needs_marked_header(listing);
    for (int i = 0; i < count; i++) {
        const char *name = column_heading(listing, &listing->columns[i], options);
        if (column_has_values(&listing->columns[i])) {
            add_value_name(text, name, column_type(listing, &listing->columns[i]),
                           delimiter_of(options));
        } else {
            text_format(text, is_marked && i == 0 ? "\"%s\"" : "%s", name);
        }
        text_char(text, i + 1 < count ? delimiter_of(options) : '\n');
    }
    return count;
}

void export_csv(Text *text, const Listing *listing, const ExportOptions *options) {
    if (!listing->result->whole) {
        add_value_name(text, "value", result_number(listing->result).type, delimiter_of(options));
        text_char(text, '\n');
        add_number_parts(text, result_number(listing->result), delimiter_of(options));
        text_char(text, '\n');
        return;
    }
    int column_count = add_header(text, listing, options);
    bool always_quoted[MAX_LISTED_COLUMNS] = {0};
    for (int i = 0; i < column_count; i++) {
        always_quoted[i] = !options->verbatim && passes_for_integers(listing, &listing->columns[i]);
    }
    for (ListingCursor cursor = listing_cursor(listing); !text->failed && cursor_next(&cursor);) {
        for (int i = 0; i < column_count; i++) {
            ListingCell cell = cursor_cell(&cursor, &listing->columns[i]);
            if (cell.text) {
                csv_add_text(text, cell, options->verbatim,
                             always_quoted[i] || csv_needs_quotes(cell));
            } else if (!cell.is_null) {
                add_number_parts(text, cell.number, delimiter_of(options));
            }
            text_char(text, i + 1 < column_count ? delimiter_of(options) : '\n');
        }
    }
}
