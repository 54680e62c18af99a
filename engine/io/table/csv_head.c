/* A CSV file's delimiter, and its columns' names. */
#include <inttypes.h>
#include <stdio.h>

#include "engine/device/memory.h"
#include "engine/io/formats/sample.h"
#include "engine/io/table/csv.h"
#include "engine/io/text/formula.h"

/* The earlier wins a tie, since a comma is the likeliest to stand inside a field. */
static const char DELIMITERS[] = {'\t', ';', '|', ','};

typedef struct {
    int width;   /* Of the first row. */
    int rows;    /* After it. */
    int regular; /* Those of them that are as wide. */
    int numeric; /* Those that have a number. */
} Shape;

static bool has_number(const Record *record) {
    for (int column = 0; column < record->count; column++) {
        if (is_figure(record->fields[column])) {
            return true;
        }
    }
    return false;
}

static Shape shape_with(Scanner scanner, char delimiter) {
    Record record;
    scanner.dialect.delimiter = delimiter;
    scanner.fault = &(Fault){0};
    Shape shape = {.width = scanner_next(&scanner, &record) ? record.width : 0};
    for (; shape.rows < SAMPLE_ROWS && scanner_next(&scanner, &record); shape.rows++) {
        shape.regular += record.width == shape.width;
        shape.numeric += delimiter == BLANKS && has_number(&record);
    }
    return shape;
}

/* 0 if nothing splits the first row. */
static char likeliest_delimiter(Scanner head) {
    char best = 0;
    int most_regular = -1;
    for (size_t i = 0; i < COUNT_OF(DELIMITERS); i++) {
        Shape shape = shape_with(head, DELIMITERS[i]);
        if (shape.width > 1 && shape.regular > most_regular) {
            best = DELIMITERS[i];
            most_regular = shape.regular;
        }
    }
    if (best) {
        return best;
    }
    /* Spaces also split a single column of names. */
    Shape shape = shape_with(head, BLANKS);
    bool is_aligned = shape.width > 1 && shape.rows > 0 && shape.regular == shape.rows &&
                      shape.numeric == shape.rows;
    return is_aligned ? BLANKS : 0;
}

static Scanner past_hashed_lines(Scanner head) {
    TextField line;
    for (Scanner ahead = head;
         scanner_next_line(&ahead, &line) && (line.length == 0 || *line.text == '#');) {
        head = ahead;
    }
    return head;
}

/* Lines that start with # above the table are comments, unless they are as wide as its rows: a
 * column may be named "# of items". */
static void pass_preamble(Csv *csv, Scanner *head, Scanner rows) {
    Record record;
    rows.dialect = head->dialect;
    if (head->at == rows.at || !scanner_peek(rows, &record)) {
        return;
    }
    int width = record.width;
    TextField line;
    while (head->at < rows.at && !(scanner_peek(*head, &record) && record.width == width)) {
        scanner_next_line(head, &line);
        if (line.length > 0) {
            report_number(csv->report, "comment_lines", (int64_t)head->lines_passed);
        }
    }
}

static bool refuse_title(Scanner *head, uint64_t lines) {
    head->line = lines + 1;
    return scanner_refuse(head, STATUS_AMBIGUOUS,
                          "it may be the header, below a title; give skip_lines=%" PRIu64
                          " if so, or header=true if the first line is",
                          lines);
}

static bool may_have_title(const Csv *csv) {
    return csv->options->file.header == CHOICE_AUTO && csv->options->skip_lines == 0;
}

/* For a first line that no delimiter splits: refuses it if one splits all the lines further down.
 */
static bool check_single_column(const Csv *csv, Scanner *head, Scanner below) {
    TextField line;
    for (int i = 0; may_have_title(csv) && i < MAX_TITLE_LINES && scanner_next_line(&below, &line);
         i++) {
        char delimiter = likeliest_delimiter(below);
        if (delimiter && delimiter != BLANKS) {
            Shape shape = shape_with(below, delimiter);
            return shape.rows == 0 || shape.regular < shape.rows ||
                   refuse_title(head, below.lines_passed);
        }
    }
    return true;
}

static int count_filled(const Record *record, int from) {
    int filled = 0;
    for (int column = from; column < record->count; column++) {
        filled += record->fields[column].length > 0;
    }
    return filled;
}

static bool has_only_words(const Record *record) {
    for (int column = 0; column < record->count; column++) {
        Spelling spelling = spelling_of(record->fields[column]);
        if (spelling.fits && (spelling.seen & SEEN_VALUE)) {
            return false;
        }
    }
    return true;
}

/* A spreadsheet pads a title with empty fields. The header is then a full row of words, above a row
 * that has more than words. The first column is left out, as an index has no name. */
static bool check_padded_title(const Csv *csv, Scanner *head) {
    Scanner below = *head;
    Record record;
    below.fault = &(Fault){0};
    int full = csv->width - 1;
    if (!may_have_title(csv) || count_filled(csv->first_row, 1) == full) {
        return true;
    }
    for (int i = 0; i < MAX_TITLE_LINES && scanner_next(&below, &record) && has_only_words(&record);
         i++) {
        if (count_filled(&record, 1) == full) {
            return !scanner_peek(below, &record) || has_only_words(&record) ||
                   refuse_title(head, below.line - 1);
        }
    }
    return true;
}

static bool choose_table_dialect(Csv *csv, TextFile *file) {
    Choice comments = csv->options->file.comments;
    Scanner *head = &file->head;
    head->dialect = pass_separator_line(file);
    TextField line;
    while (head->lines_passed < csv->options->skip_lines && scanner_next_line(head, &line)) {
    }
    head->dialect.no_comments = comments != CHOICE_YES;
    Scanner rows = comments == CHOICE_AUTO ? past_hashed_lines(*head) : *head;
    if (!head->dialect.delimiter) {
        char delimiter = likeliest_delimiter(rows.at < rows.end ? rows : *head);
        if (!delimiter && !check_single_column(csv, head, rows)) {
            return false;
        }
        head->dialect.delimiter = (char)(delimiter ? delimiter : ',');
    }
    pass_preamble(csv, head, rows);
    return true;
}

/* As formula.h has it. A single quoted name may be from a file that quotes everything. */
static void believe_mark(Csv *csv) {
    const Record *names = csv->first_row;
    TextField first = names->fields[0];
    if (first.quoting != QUOTED || name_needs_quotes(first.text, first.length)) {
        return;
    }
    for (int column = 1; column < names->count; column++) {
        csv->quotes_mean_text |=
            names->fields[column].quoting == BARE && names->fields[column].length > 0;
    }
    csv->dialect.guards_formulas = csv->quotes_mean_text || csv->width == 1;
}

static bool copy_name(const Csv *csv, Scanner *head, TextField field, char *name) {
    if (field.length > MAX_COLUMN_NAME_BYTES) {
        return scanner_refuse(
            head, STATUS_TOO_LARGE,
            "the name %s is longer than the limit of %d bytes; check `delimiter`, "
            "or give header=false",
            field_quote(field).text, MAX_COLUMN_NAME_BYTES);
    }
    if (!check_utf8(head, field)) {
        return false;
    }
    field.text = memcpy(name, field.text, field.length);
    if (field.quoting == ESCAPED) {
        field_unescape(&field);
    }
    name[field.length] = '\0';
    if (csv->dialect.guards_formulas && text_is_guarded(name, field.length)) {
        memmove(name, name + 1, field.length);
    }
    return true;
}

/* A name that is empty or repeated gets its column's number, or a later one if that is taken. */
static void make_name_distinct(Csv *csv, int column) {
    char *name = csv->schema[column].name;
    size_t length = strlen(name);
    if (length > 0 && schema_find_column(csv->schema, column, name, length) < 0) {
        return;
    }
    enum { SUFFIX_BYTES = 12 };
    size_t kept = min_u64(length, MAX_COLUMN_NAME_BYTES - SUFFIX_BYTES);
    while (((unsigned char)name[kept] & 0xc0) == 0x80) {
        kept--;
    }
    char made[MAX_COLUMN_NAME_BYTES + 1];
    int number = column + 1;
    do {
        snprintf(made, sizeof made, "%.*s_%d", length ? (int)kept : (int)strlen("column"),
                 length ? name : "column", number);
        number += csv->width;
    } while (schema_find_column(csv->schema, csv->width, made, strlen(made)) >= 0);
    if (length > 0) {
        report_warning(csv->report,
                       "column %d repeats the name \"%.80s\", so it is named \"%.80s\"", column + 1,
                       name, made);
    }
    memcpy(name, made, strlen(made) + 1);
}

static bool name_columns(Csv *csv, Scanner *head) {
    const Table *like = csv->options->like;
    for (int column = 0; column < csv->width; column++) {
        ColumnSchema *schema = &csv->schema[column];
        if (csv->has_header &&
            !copy_name(csv, head, record_field(csv->first_row, column), schema->name)) {
            return false;
        }
        if (!csv->has_header && like && !csv->options->columns && column < like->column_count) {
            *schema = like->schema[column];
        }
        csv->columns[column].is_unnamed = schema->name[0] == '\0';
    }
    for (int column = 0; column < csv->width; column++) {
        make_name_distinct(csv, column);
    }
    return true;
}

/* The others count as text, so that nothing in them is in doubt. */
static bool choose_columns(Csv *csv) {
    const char *list = csv->options->columns;
    csv->kept_count = list ? schema_choose_columns(csv->schema, csv->width, "file", list, csv->kept,
                                                   &csv->run->error)
                           : csv->width;
    for (int column = 0; column < csv->width; column++) {
        csv->columns[column].is_left_out = true;
    }
    for (int i = 0; i < csv->kept_count; i++) {
        csv->kept[i] = list ? csv->kept[i] : i;
        csv->columns[csv->kept[i]].is_left_out = false;
    }
    for (int column = 0; column < csv->width; column++) {
        if (csv->columns[column].is_left_out) {
            csv->columns[column].has_type = column_set_type(&csv->schema[column], "text");
        }
    }
    return csv->kept_count > 0;
}

static int give_type(Csv *csv, const ColumnSchema *given) {
    int column = schema_find_column(csv->schema, csv->width, given->name, strlen(given->name));
    if (column >= 0 && !csv->columns[column].is_left_out) {
        csv->schema[column] = *given;
        csv->columns[column].has_type = true;
    }
    return column;
}

static bool take_given_types(Csv *csv) {
    GivenTypes types = csv->options->types;
    for (int i = 0; i < types.count; i++) {
        if (give_type(csv, &types.items[i]) < 0) {
            return fail(
                &csv->run->error, STATUS_INVALID,
                "`types` names the column \"%s\", which the file lacks; its first is \"%s\"",
                types.items[i].name, csv->schema[0].name);
        }
    }
    return true;
}

/* So that a file for another table is refused before it is read. */
static bool take_types_of(Csv *csv, const Table *like) {
    for (int column = 0; column < like->column_count; column++) {
        if (give_type(csv, &like->schema[column]) < 0) {
            return fail(&csv->run->error, STATUS_MISMATCH,
                        "the file lacks the table's column \"%s\"%s", like->schema[column].name,
                        csv->has_header ? "; if its first line is a row, give header=false" : "");
        }
    }
    for (int column = 0; column < csv->width; column++) {
        if (!csv->columns[column].has_type && !csv->columns[column].is_unnamed) {
            return refuse_extra_column(&csv->run->error, csv->schema[column].name);
        }
    }
    return true;
}

static bool read_first_row(Csv *csv, TextFile *file) {
    Record *first = csv->first_row = memory_zeroed(csv->run, 1, sizeof *first);
    if (!first) {
        return false;
    }
    Scanner before = file->head;
    if (!scanner_next(&file->head, first)) {
        return text_file_refuse_end(file, "its first row");
    }
    if (first->width > MAX_COLUMNS) {
        return scanner_refuse(&file->head, STATUS_TOO_LARGE,
                              "it has %d fields, and a table may have at most %d columns",
                              first->width, MAX_COLUMNS);
    }
    csv->has_header = csv->options->file.header != CHOICE_NO;
    csv->column_count = csv->width = first->width;
    csv->least_width = csv->has_header ? first->count : first->width;
    if (!csv->has_header) {
        file->head = before;
        return true;
    }
    believe_mark(csv);
    if (!check_padded_title(csv, &file->head)) {
        return false;
    }
    return file->head.lines_passed == file->head.line ||
           check_quotes(csv->loader, &file->head, first);
}

bool csv_read_head(Csv *csv, TextFile *file) {
    if (!check_not_foreign(&file->head) || !choose_table_dialect(csv, file)) {
        return false;
    }
    csv->dialect = file->head.dialect;
    if (!read_first_row(csv, file)) {
        return false;
    }
    csv->dialect.keeps_blank_lines = true; /* And so rows that have only nulls. */
    file->head.dialect = csv->dialect;
    report_delimiter(csv->report, &csv->dialect);
    report_flag(csv->report, "header", csv->has_header);
    csv->schema = memory_zeroed(csv->run, csv->width, sizeof *csv->schema);
    csv->columns = memory_zeroed(csv->run, csv->width, sizeof *csv->columns);
    const Table *like = csv->options->like;
    return csv->schema && csv->columns && name_columns(csv, &file->head) && choose_columns(csv) &&
           (like ? take_types_of(csv, like) : take_given_types(csv));
}
