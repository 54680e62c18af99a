/* Where the names of the columns leave the ends in doubt, the first rows are written out as text,
 * so that they are judged just as an edge list's are. */
#include "engine/io/formats/columnar.h"

enum { MOST_FIELD_BYTES = 64 };

typedef struct {
    int columns[SURVEYED_COLUMNS];
    int column_count;
    char *text;
    size_t length;
} FirstRows;

static bool is_named_by_option(const LoadOptions *options, const char *name) {
    const char *given[] = {options->source, options->target, options->weight};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (given[i] && strcmp(given[i], name) == 0) {
            return true;
        }
    }
    return false;
}

/* An unnamed index has no name, as in a data frame's CSV. */
static void list_names(const Loader *loader, const Dataset *dataset, Record *names) {
    names->count = 0;
    for (int i = 0; i < dataset->column_count; i++) {
        char *name = dataset->columns[i].schema.name;
        bool is_hidden = column_is_unnamed_index(&dataset->columns[i]) &&
                         !is_named_by_option(loader->options, name);
        names->fields[i] = (TextField){name, is_hidden ? 0 : strlen(name), BARE};
        names->count = is_hidden ? names->count : i + 1;
    }
}

/* Of long text, the end, which is where ids differ. */
static char *write_cell(char *end, const ColumnCells *cells, uint64_t row) {
    if (cells->present && !cells->present[row]) {
        return end;
    }
    if (cells->texts) {
        Id text = cells->texts[row];
        for (size_t i = text.length - min_u64(text.length, MOST_FIELD_BYTES); i < text.length;
             i++) {
            *end++ = (char)((unsigned char)text.text[i] < ' ' ? '_' : text.text[i]);
        }
        return end;
    }
    Scalar number = scalar_load(cells->column->type, cells->numbers, row);
    return end + (type_is_float(number.type) ? format_fp64(end, scalar_to_double(number))
                                             : format_int64(end, scalar_to_int64(number)));
}

static bool write_rows(void *context, const RowSlice *slice) {
    FirstRows *first = context;
    size_t row_bytes = (size_t)SURVEYED_COLUMNS * (MOST_FIELD_BYTES + 1) + 1;
    char *end = first->text = memory_allocate(slice->scratch->run, slice->count, row_bytes);
    for (uint64_t row = 0; end && row < slice->count; row++) {
        for (int i = 0, column = 0; i < first->column_count; i++) {
            for (; column < first->columns[i]; column++) {
                *end++ = '\t';
            }
            end = write_cell(end, &slice->columns[i], row);
        }
        *end++ = '\n';
        first->length = end - first->text;
    }
    return end != NULL;
}

static bool read_first_rows(const Dataset *dataset, const Record *names, FirstRows *first) {
    for (int column = 0; column < names->count && column < SURVEYED_COLUMNS; column++) {
        const DatasetColumn *own = &dataset->columns[column];
        if (own->stored.layout.encoding != ENCODING_UNREAD && own->schema.content != HOLDS_TIMES &&
            names->fields[column].length > 0) {
            first->columns[first->column_count++] = column;
        }
    }
    DatasetScan scan = {first->columns, first->column_count, write_rows, first,
                        .first_rows = SURVEYED_ROWS};
    return first->column_count == 0 || dataset_scan(dataset, &scan);
}

static bool holds_numbers(const Dataset *dataset, int column) {
    const DatasetColumn *own = &dataset->columns[column];
    return own->stored.layout.encoding != ENCODING_UNREAD && own->schema.content == HOLDS_NUMBERS &&
           own->schema.type != TYPE_BOOL && !column_is_unnamed_index(own) &&
           own->stored.storage != STORED_IN_PATH;
}

/* Under pandas' default names, as with no header, a third column of numbers is the weight. */
static void find_numbers(const Loader *loader, const Dataset *dataset, Layout *layout) {
    if (loader->options->weight || layout->weight != NO_COLUMN) {
        return;
    }
    if (layout->ends_by_position && has_default_names(&layout->names, 0) &&
        layout->names.count > SIDE_COUNT && holds_numbers(dataset, SIDE_COUNT)) {
        layout->weight = SIDE_COUNT;
        return;
    }
    for (int column = layout->names.count - 1; column >= 0; column--) {
        if (holds_numbers(dataset, column) && may_hold_weights(layout, column)) {
            layout->unread_numbers = column;
        }
    }
}

static bool check_exists(const Dataset *dataset, const Record *names, int column,
                         const char *option) {
    return column < names->count ||
           fail(&dataset->run->error, STATUS_INVALID,
                "the file has %d column%s, so none is left for the %s; give `%s` as a column's "
                "name, or its number from 1",
                names->count, names->count == 1 ? "" : "s", option, option);
}

static bool check_columns(const Dataset *dataset, const Layout *layout) {
    const Record *names = &layout->names;
    if (!check_exists(dataset, names, layout->ids[SIDE_ROWS], "source") ||
        !check_exists(dataset, names, layout->ids[SIDE_COLS], "target") ||
        !check_exists(dataset, names, layout->weight, "weight")) {
        return false;
    }
    return dataset_check_ids(dataset, layout->ids[SIDE_ROWS]) &&
           dataset_check_ids(dataset, layout->ids[SIDE_COLS]) &&
           (layout->weight == NO_COLUMN ||
            dataset_check_numbers(dataset, layout->weight, "weights")) &&
           (layout->imaginary == NO_COLUMN ||
            dataset_check_numbers(dataset, layout->imaginary, "weights"));
}

bool choose_columnar_layout(Loader *loader, const Dataset *dataset, Layout *layout) {
    const LoadOptions *options = loader->options;
    Record names;
    list_names(loader, dataset, &names);
    FirstRows first = {0};
    bool is_in_doubt = names.count > SIDE_COUNT && !options->source && !options->target &&
                       !has_usual_ends(&names, false);
    bool has_rows = !is_in_doubt || read_first_rows(dataset, &names, &first);
    SCOPED_MEMORY char *text = first.text;
    char *start = text ? text : "";
    TextFile file = {.loader = loader, .ended = true};
    file.head = (Scanner){.at = start,
                          .end = start + first.length,
                          .dialect = {.delimiter = '\t', .no_comments = true},
                          .fault = &file.fault};
    if (!has_rows || !choose_named_layout(&file, &names, layout)) {
        run_take_error(loader->run, &file.fault.error);
        return false;
    }
    find_numbers(loader, dataset, layout);
    loader->weighted = layout->weight != NO_COLUMN;
    loader->type = options_given_type(options);
    report_columns(loader, layout, &layout->names);
    return check_columns(dataset, layout);
}

bool choose_vertex_column(Loader *loader, const Dataset *dataset, Layout *layout) {
    const char *given = loader->options->source;
    Fault fault = {0};
    *layout = (Layout){.weight = NO_COLUMN, .imaginary = NO_COLUMN};
    list_names(loader, dataset, &layout->names);
    int *column = &layout->ids[SIDE_ROWS];
    if (given &&
        !find_column(&(Scanner){.fault = &fault}, &layout->names, "source", given, column)) {
        return run_take_error(loader->run, &fault.error);
    }
    for (int i = layout->names.count - 1; !given && i >= 0; i--) {
        *column = field_is_among(layout->names.fields[i], VERTEX_COLUMN_NAMES) ? i : *column;
    }
    report_text(&loader->report, "source", column_label(&layout->names, *column).text);
    return check_exists(dataset, &layout->names, *column, "source") &&
           dataset_check_ids(dataset, *column);
}
