/* Finding an edge list's title, header and columns. */
#include "engine/io/formats/layout.h"

#include <ctype.h>

#include "engine/base/integer.h"

static int first_filled(const Record *record, int other_than, int nor) {
    int column = 0;
    while (column == other_than || column == nor ||
           (column < record->count && record->fields[column].length == 0)) {
        column++;
    }
    return column;
}

/* The first row, with its gaps filled from below: one missing id must not shift the columns. */
static void read_filled_row(const Sample *sample, int row, Record *record) {
    *record = *sample_row(sample, row);
    for (row++; row < sample->count; row++) {
        for (int column = 0; column < record->count; column++) {
            if (record->fields[column].length == 0) {
                record->fields[column] = sample_field(sample, row, column);
            }
        }
    }
}

/* Where a row's ids would be, if it had no header above it. */
static void guess_ids(const Sample *sample, const Record *record, TextField ids[SIDE_COUNT]) {
    const char *given[SIDE_COUNT] = {sample->options->source, sample->options->target};
    int columns[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++) {
        columns[side] = given[side] ? column_given(record, given[side]) : NO_COLUMN;
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (columns[side] == NO_COLUMN) {
            columns[side] = first_filled(record, columns[SIDE_ROWS], columns[SIDE_COLS]);
        }
        ids[side] = record_field(record, columns[side]);
    }
}

static bool appears_below(const Sample *sample, int row, const TextField ids[SIDE_COUNT]) {
    for (int below = row + 1; below < sample->count; below++) {
        TextField others[SIDE_COUNT];
        const Record *record = sample_row(sample, below);
        guess_ids(sample, record, others);
        if (fields_equal(ids[0], others[0]) && fields_equal(ids[1], others[1]) &&
            column_usual_for(record, SIDE_ROWS, false) != NO_COLUMN) {
            continue; /* A header again, where files were joined. */
        }
        for (int pair = 0; pair < 4; pair++) {
            if (ids[pair / 2].length > 0 && fields_equal(ids[pair / 2], others[pair % 2])) {
                return true;
            }
        }
    }
    return false;
}

static bool is_data(const Sample *sample, int row) {
    TextField ids[SIDE_COUNT];
    guess_ids(sample, sample_row(sample, row), ids);
    return (is_figure(ids[0]) && (is_figure(ids[1]) || ids[1].length == 0)) ||
           appears_below(sample, row, ids);
}

static bool has_figure(const Record *record) {
    for (int column = 0; column < record->count; column++) {
        if (is_figure(record->fields[column])) {
            return true;
        }
    }
    return false;
}

/* pandas and R write the rows' numbers first, in a column with no name. */
static bool is_header_of_index(const Sample *sample, int row, const Record *record) {
    if (record->count < 3 || record->fields[0].length > 0 ||
        !sample_is_digits(sample, row + 1, 0)) {
        return false;
    }
    return !has_figure(record) ||
           (has_default_names(record, 1) && sample_is_distinct(sample, row + 1, 0));
}

static bool is_surely_header(const Sample *sample, int row) {
    const LoadOptions *options = sample->options;
    const char *given[] = {options->source, options->target, options->weight};
    const Record *record = sample_row(sample, row);
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (given[i] && given[i][strspn(given[i], "0123456789")] != '\0' &&
            strcmp(given[i], "none") != 0 && column_given(record, given[i]) != NO_COLUMN) {
            return true;
        }
    }
    if (is_header_of_index(sample, row, record)) {
        return true;
    }
    /* A title that speaks of sources and targets is wider than the rows. */
    int below = sample_row(sample, row + 1)->count;
    bool is_prose =
        sample->before[0].dialect.delimiter == BLANKS && below > 0 && record->count > below;
    return !is_prose && (has_usual_ends(record, true) || (column_given(record, "weight") >= 2 &&
                                                          !is_figure(record_field(record, 0))));
}

static bool is_mostly_numbers(const Sample *sample, int row, int column) {
    int numbers = 0;
    for (int below = row + 1; below < sample->count; below++) {
        numbers += field_is_numeric(sample_field(sample, below, column));
    }
    return 2 * numbers > sample->count - row - 1;
}

static TextField without_last_digits(TextField field) {
    while (field.length > 0 && isdigit((unsigned char)field.text[field.length - 1])) {
        field.length--;
    }
    return field;
}

/* For a row that is not data: whether it is text above numbers, or has likely names. */
static bool is_likely_header(const Sample *sample, int row) {
    const int columns_tried = 8;
    const Record *record = sample_row(sample, row);
    const Record *below = sample_row(sample, row + 1);
    bool above_numbers = false;
    for (int column = 0; column < record->count; column++) {
        if (is_figure(record->fields[column])) {
            return false;
        }
        above_numbers |= column < columns_tried && record->fields[column].length > 0 &&
                         field_is_numeric(record_field(below, column)) &&
                         is_mostly_numbers(sample, row, column);
    }
    /* node1 above node3 is an id. */
    return above_numbers || (has_usual_ends(record, false) &&
                             !fields_equal(without_last_digits(record_field(record, 0)),
                                           without_last_digits(record_field(below, 0))));
}

static int filled_fields(const Sample *sample, int row) {
    const Record *record = sample_row(sample, row);
    int filled = 0;
    for (int column = 0; column < record->count; column++) {
        filled += record->fields[column].length > 0;
    }
    return filled;
}

/* Such a row is a title, even if it shares a word with the header. */
static bool is_unlike_header_below(const Sample *sample, int row) {
    for (int below = row + 1; !is_figure(sample_field(sample, row, 0)) && below <= MAX_TITLE_LINES;
         below++) {
        if (is_surely_header(sample, below)) {
            return filled_fields(sample, below) != filled_fields(sample, row);
        }
    }
    return false;
}

/* R writes no name above the rows' own names, so its header is as narrow as a title may be. */
static bool is_header_of_r(const Sample *sample, int row) {
    const Record *record = sample_row(sample, row);
    return has_row_names(sample, row) &&
           (record->fields[0].quoting != BARE || has_usual_ends(record, false) ||
            sample->options->header == CHOICE_YES);
}

/* A title is what stands above a header, or text that is not shaped like the rows below it. */
static int count_title_rows(const Sample *sample, bool may_have_header) {
    int rows = (int)min_u64(sample->count, MAX_TITLE_LINES + 1);
    int first_data = 0;
    for (; first_data < rows; first_data++) {
        if (may_have_header && is_surely_header(sample, first_data)) {
            /* Under a header that was promised and is as wide, usual names are an edge's ids. */
            bool is_edge = sample->options->header == CHOICE_YES &&
                           filled_fields(sample, 0) == filled_fields(sample, first_data);
            return is_edge ? 0 : first_data;
        }
        if (is_data(sample, first_data) &&
            !(may_have_header && is_unlike_header_below(sample, first_data))) {
            break;
        }
    }
    int data = first_data < rows ? first_data : sample->count - 1;
    bool is_clearly_apart = is_figure(sample_field(sample, data, 0)) ||
                            (first_data > 1 && is_likely_header(sample, first_data - 1));
    int width = filled_fields(sample, data);
    if (first_data == rows && width < SIDE_COUNT) {
        return 0; /* No table follows, so the rows themselves are at fault. */
    }
    int titles = 0;
    while (titles < first_data && titles + 1 < rows &&
           !(may_have_header && is_header_of_r(sample, titles)) &&
           (filled_fields(sample, titles) < 2 ||
            (is_clearly_apart && filled_fields(sample, titles) != width &&
             (titles + 1 < first_data || sample->before[0].dialect.delimiter == BLANKS)))) {
        titles++;
    }
    return titles;
}

/* SNAP and NumPy name the columns in the last comment. */
static bool names_in_comment(const Sample *sample, int row, Record *names) {
    Scanner scanner = sample->before[row + 1];
    int width = sample_row(sample, row)->count;
    if (!scanner.comment) {
        return false;
    }
    scanner = scanner_on_comment(scanner);
    if (!scanner_next(&scanner, names) || names->count != width || !has_usual_ends(names, false)) {
        names->count = 0;
    }
    return names->count > 0;
}

static bool choose_ids(TextFile *file, const Record *first, Layout *layout) {
    const LoadOptions *options = file->loader->options;
    const char *given[SIDE_COUNT] = {options->source, options->target};
    const char *option_names[SIDE_COUNT] = {"source", "target"};
    int *ids = layout->ids;
    bool by_name = has_usual_ends(&layout->names, false) || given[SIDE_ROWS] || given[SIDE_COLS];
    layout->ends_by_position = !by_name;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        ids[side] = NO_COLUMN;
        if (given[side] && !find_column(&file->head, &layout->names, option_names[side],
                                        given[side], &ids[side])) {
            return false;
        }
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        int other = ids[SIDE_COLS - side];
        int usual = by_name ? column_usual_for(&layout->names, side, false) : NO_COLUMN;
        if (ids[side] == NO_COLUMN) {
            ids[side] = usual != NO_COLUMN && usual != other
                            ? usual
                            : first_filled(first, other, layout->weight);
        }
    }
    return ids[SIDE_ROWS] != ids[SIDE_COLS] ||
           scanner_refuse(&file->head, STATUS_INVALID, "`source` and `target` are the same column");
}

/* As $5 and 5% are. */
static bool is_marked_figure(TextField field) {
    while (field.length > 0 && !isalnum((unsigned char)field.text[field.length - 1])) {
        field.length--;
    }
    while (field.length > 0 && !isalnum((unsigned char)field.text[0])) {
        field.text++;
        field.length--;
    }
    return is_figure(field);
}

/* With no header, the weight is a numeric third column. */
static int unnamed_weight(const Sample *sample, int row, const Record *first,
                          const Layout *layout) {
    int after_ids = (int)max_u64(layout->ids[SIDE_ROWS], layout->ids[SIDE_COLS]) + 1;
    bool ids_lead =
        first_filled(first, layout->ids[SIDE_ROWS], layout->ids[SIDE_COLS]) >= after_ids;
    TextField third = record_field(first, after_ids);
    bool numeric = field_is_numeric(third) || is_marked_figure(third) ||
                   is_mostly_numbers(sample, row, after_ids);
    return ids_lead && numeric && !is_name_of_time(record_field(&layout->names, after_ids))
               ? after_ids
               : NO_COLUMN;
}

/* Where R's header stands above the rows' names, and the user has taken the ends from after them.
 */
static void name_row_names(Record *names) {
    names->count = (int)min_u64(names->count + 1, MAX_COLUMNS);
    memmove(names->fields + 1, names->fields, (names->count - 1) * sizeof *names->fields);
    names->fields[0].length = 0;
}

static int count_fields_allowed(const TextFile *file, const Record *first, const Layout *layout) {
    const char *source = file->loader->options->source;
    bool is_ambiguous = layout->has_row_names && !(source && isdigit((unsigned char)source[0]));
    bool may_be_ragged = (loader_ignores_weights(file->loader) && !is_ambiguous) ||
                         (!layout->has_header && file->head.dialect.delimiter != ',' &&
                          (first->count > 2 || layout->weight != NO_COLUMN));
    return may_be_ragged ? MAX_COLUMNS : (int)max_u64(first->count, layout_fields_used(layout));
}

/* `row` is the header's if it names the columns, and otherwise the first edge's. */
static bool choose_columns(TextFile *file, const Sample *sample, int row, Layout *layout) {
    const LoadOptions *options = file->loader->options;
    const char *given = options->weight;
    Record first;
    if (layout->has_row_names && options->source &&
        column_given(&(Record){0}, options->source) > 0) {
        name_row_names(&layout->names);
        layout->has_row_names = false;
    }
    if (layout->has_header) {
        first = layout->names;
    } else {
        read_filled_row(sample, row, &first);
    }
    if (layout->has_index) {
        first.fields[0].length = 0;
    }
    layout->weight = given ? NO_COLUMN : column_of_weights(&layout->names);
    if (!given && layout->weight == NO_COLUMN) {
        find_complex_weights(layout);
    }
    if (given && !loader_ignores_weights(file->loader) &&
        !find_column(&file->head, &layout->names, "weight", given, &layout->weight)) {
        return false;
    }
    if (!choose_ids(file, &first, layout)) {
        return false;
    }
    if (layout->imaginary == layout->ids[SIDE_ROWS] ||
        layout->imaginary == layout->ids[SIDE_COLS]) {
        return scanner_refuse(&file->head, STATUS_AMBIGUOUS,
                              "an end of the edges would be the weight's imaginary part; give "
                              "`source` and `target` as other columns");
    }
    if (!given && !layout->has_header && layout->weight == NO_COLUMN) {
        layout->weight = unnamed_weight(sample, row, &first, layout);
    }
    layout->has_attributes = !given && !layout->has_header && weight_attribute(&first).length > 0;
    layout->most_fields = count_fields_allowed(file, &first, layout);
    return true;
}

static void note_ambiguities(const Sample *sample, int row, Layout *layout) {
    int numeric = 0;
    int whole = 0;
    int grouped = 0;
    int rows = sample->count - row;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        layout->is_digits[side] = sample_is_digits(sample, row, layout->ids[side]);
    }
    for (; row < sample->count; row++) {
        const Record *record = sample_row(sample, row);
        numeric += field_is_numeric(record_field(record, layout->ids[SIDE_ROWS])) &&
                   field_is_numeric(record_field(record, layout->ids[SIDE_COLS]));
        TextField weight = record_field(record, layout->weight);
        const char *point = memchr(weight.text, '.', weight.length);
        whole += !point;
        grouped += point && weight.text + weight.length - point == 4 && point > weight.text &&
                   point - weight.text <= 3 + (weight.text[0] == '-') &&
                   weight.text[weight.text[0] == '-'] != '0';
    }
    layout->has_numeric_ids = 2 * numeric >= rows;
    char delimiter = sample->before[0].dialect.delimiter;
    layout->may_group_by_points =
        grouped > 0 && whole + grouped == rows &&
        (delimiter == ';' || (whole > 0 && delimiter != ',' && delimiter != BLANKS));
}

/* A column named time may be how long an edge takes. */
bool may_hold_weights(const Layout *layout, int column) {
    TextField name = record_field(&layout->names, column);
    return column != layout->ids[SIDE_ROWS] && column != layout->ids[SIDE_COLS] &&
           !(column == 0 && (layout->has_index || layout->has_row_names)) &&
           !is_name_of_key(name) && (!is_name_of_time(name) || field_is(name, "time"));
}

static int find_unread_numbers(const Sample *sample, int row, const Layout *layout) {
    bool is_settled = layout->weight != NO_COLUMN || sample->options->weight;
    for (; !is_settled && row < sample->count; row++) {
        const Record *record = sample_row(sample, row);
        for (int column = 0; column < record->count && !has_attributes(record); column++) {
            if (is_marked_figure(record->fields[column]) && may_hold_weights(layout, column)) {
                return column;
            }
        }
    }
    return NO_COLUMN;
}

static void find_header(Loader *loader, const Sample *sample, int row, Choice given,
                        Layout *layout) {
    bool sure = given != CHOICE_AUTO || is_surely_header(sample, row);
    bool named_above =
        (!sure || given == CHOICE_NO) && names_in_comment(sample, row, &layout->names);
    if (sure) {
        layout->skips_row = given != CHOICE_NO;
    } else if (!named_above && !is_data(sample, row)) {
        layout->skips_row = is_likely_header(sample, row);
        loader->possible_header_line = layout->skips_row ? 0 : sample_line(sample, row);
    }
    if (!layout->skips_row) {
        return;
    }
    Record *names = &layout->names;
    *names = *sample_row(sample, row);
    layout->has_index = names->count > 2 && is_name_of_index(names->fields[0]);
    /* Counts, and pandas' default names, say nothing about the columns. */
    layout->has_header = !record_is_digits(names, layout->has_index);
    names->count = layout->has_header ? names->count : 0;
    layout->has_row_names = layout->has_header && has_row_names(sample, row);
}

static Layout usual_layout(void) {
    return (Layout){.ids = {0, 1},
                    .weight = NO_COLUMN,
                    .imaginary = NO_COLUMN,
                    .direction = NO_COLUMN,
                    .unread_numbers = NO_COLUMN,
                    .most_fields = MAX_COLUMNS};
}

bool choose_named_layout(TextFile *file, const Record *names, Layout *layout) {
    SCOPED_SAMPLE sample;
    if (!take_sample(file, &sample)) {
        return false;
    }
    *layout = usual_layout();
    layout->names = *names;
    layout->has_header = true;
    layout->has_index = names->count > 2 && is_name_of_index(names->fields[0]);
    if (!choose_columns(file, &sample, 0, layout)) {
        return false;
    }
    believe_names(file, &sample, sample.count, layout);
    return check_ends(file, &sample, 0, layout);
}

bool choose_layout(TextFile *file, bool headless, Layout *layout) {
    Loader *loader = file->loader;
    SCOPED_SAMPLE sample;
    if (!take_sample(file, &sample)) {
        return false;
    }
    *layout = usual_layout();
    if (sample.count == 0) {
        return true;
    }
    Choice header = loader->options->header;
    header = header == CHOICE_AUTO && headless ? CHOICE_NO : header;
    int row = count_title_rows(&sample, header != CHOICE_NO);
    if (row > 0) {
        warn_of_title(loader, sample_line(&sample, row));
    }
    find_header(loader, &sample, row, header, layout);
    int first_edge = row + layout->skips_row;
    layout->may_open_with_counts =
        header == CHOICE_AUTO && !layout->skips_row && layout->names.count == 0;
    layout->may_have_title_for_header =
        layout->has_header && first_edge < sample.count &&
        sample_line(&sample, first_edge) > sample_line(&sample, row) + 1;
    move_head(file, &sample, first_edge);
    file->head.line = sample_line(&sample, row);
    if (!choose_columns(file, &sample, layout->has_header ? row : first_edge, layout)) {
        return false;
    }
    note_ambiguities(&sample, first_edge, layout);
    layout->unread_numbers = find_unread_numbers(&sample, first_edge, layout);
    believe_names(file, &sample, first_edge, layout);
    return headless || (check_shape(file, &sample, row, layout) &&
                        check_ends(file, &sample, first_edge, layout));
}
