#include "engine/io/table/columnar.h"

#include <stdio.h>

#include "engine/io/arrow/scan.h"
#include "engine/io/table/builder.h"

typedef struct {
    const Dataset *dataset;
    int columns[MAX_COLUMNS]; /* The dataset's, for each of the table's. */
    ColumnSchema *schema;
    int column_count;
    bool is_append;
    bool has_rounded[MAX_COLUMNS]; /* Some decimal of the table's column. Atomic. */

    pthread_mutex_t lock; /* Guards the builder's list of batches. */
    TableBuilder *builder;
} TableScan;

static const ColumnSchema *find_named(const ColumnSchema *schema, int count, const char *name) {
    int column = schema_find_column(schema, count, name, strlen(name));
    return column < 0 ? NULL : &schema[column];
}

static bool has_only_nulls(const DatasetColumn *column) {
    return column->stored.layout.encoding == ENCODING_NULLS;
}

static bool take_given_type(Run *run, const DatasetColumn *column, const ColumnSchema *given,
                            ColumnSchema *schema) {
    bool is_key_as_text = column->stored.storage == STORED_IN_PATH && given->content == HOLDS_TEXT;
    if (given->content != schema->content && !has_only_nulls(column) && !is_key_as_text) {
        return fail(
            &run->error, STATUS_INVALID,
            "`types`: the column \"%s\" is %s in the file, and only a CSV file's can become %s",
            schema->name, column_type_name(schema), column_type_name(given));
    }
    if (given->content == HOLDS_TIMES && schema->content != HOLDS_TIMES) {
        schema->ticks_per_second = 1000000;
    }
    schema->content = given->content;
    schema->type = given->type;
    return true;
}

/* A frame's row numbers would make its filtered rows another schema than its whole. */
static bool leaves_out(const DatasetColumn *column, LoadReport *report) {
    bool is_left_out = column_is_unnamed_index(column) && column->schema.content == HOLDS_NUMBERS &&
                       type_is_integer(column->schema.type);
    if (is_left_out && !column_counts_rows(column)) {
        report_warning(report,
                       "the data frame's index has no name, and was left out; name it to keep it");
    }
    return is_left_out;
}

static bool add_column(TableScan *scan, int position, const TableOptions *options) {
    Run *run = scan->dataset->run;
    const DatasetColumn *column = &scan->dataset->columns[position];
    if (column->has_long_name) {
        return fail(&run->error, STATUS_TOO_LARGE,
                    "the name of column %d is longer than the limit of %d bytes", position + 1,
                    MAX_COLUMN_NAME_BYTES);
    }
    ColumnSchema *schema = &scan->schema[scan->column_count];
    scan->columns[scan->column_count++] = position;
    *schema = column->schema;
    const Table *like = options->like;
    if (like) {
        const ColumnSchema *wanted = find_named(like->schema, like->column_count, schema->name);
        if (!wanted) {
            return refuse_extra_column(&run->error, schema->name);
        }
        *schema = *wanted;
    }
    const ColumnSchema *given =
        find_named(options->types.items, options->types.count, schema->name);
    return dataset_check_readable(scan->dataset, position, "list the others in `columns`") &&
           (!given || take_given_type(run, column, given, schema));
}

static bool add_listed_columns(TableScan *scan, const TableOptions *options) {
    const Dataset *dataset = scan->dataset;
    for (int i = 0; i < dataset->column_count; i++) {
        scan->schema[i] = dataset->columns[i].schema;
    }
    int listed[MAX_COLUMNS];
    int count = schema_choose_columns(scan->schema, dataset->column_count, "file", options->columns,
                                      listed, &dataset->run->error);
    for (int i = 0; i < count; i++) {
        if (!add_column(scan, listed[i], options)) {
            return false;
        }
    }
    return count > 0;
}

static bool add_all_columns(TableScan *scan, const TableOptions *options, LoadReport *report) {
    for (int i = 0; i < scan->dataset->column_count; i++) {
        if (!leaves_out(&scan->dataset->columns[i], report) && !add_column(scan, i, options)) {
            return false;
        }
    }
    return true;
}

static bool choose_schema(TableScan *scan, const TableOptions *options, LoadReport *report) {
    for (int i = 0; i < options->types.count; i++) {
        const char *name = options->types.items[i].name;
        if (dataset_find(scan->dataset, name) < 0) {
            return fail(&scan->dataset->run->error, STATUS_INVALID,
                        "`types`: the file has no column \"%s\"", name);
        }
    }
    return options->columns ? add_listed_columns(scan, options)
                            : add_all_columns(scan, options, report);
}

/* Returns the first row that the other unit does not hold exactly, or the count. */
static uint64_t convert_times(const ColumnCells *cells, int64_t ticks_per_second, int64_t *times) {
    const int64_t *given = cells->numbers;
    int64_t finer = ticks_per_second / cells->column->ticks_per_second;
    int64_t coarser = cells->column->ticks_per_second / ticks_per_second;
    for (uint64_t row = 0; row < cells->count; row++) {
        if (finer > 0 ? __builtin_mul_overflow(given[row], finer, &times[row])
                      : given[row] % coarser != 0) {
            return row;
        }
        times[row] = finer > 0 ? times[row] : given[row] / coarser;
    }
    return cells->count;
}

/* `types` asks for a float to be rounded, and an append does not. */
static uint64_t convert_numbers(const TableScan *scan, const ColumnCells *cells, Type type,
                                void *numbers) {
    uint64_t fitting = cells_convert(cells, type, numbers);
    for (uint64_t row = 0; scan->is_append && type_is_float(type) && row < fitting; row++) {
        if (!scalar_fits(scalar_load(cells->column->type, cells->numbers, row), type)) {
            return row;
        }
    }
    return fitting;
}

static const void *numbers_as(const TableScan *scan, const RowSlice *slice,
                              const ColumnCells *cells, const ColumnSchema *schema) {
    bool is_time = schema->content == HOLDS_TIMES;
    if (is_time ? schema->ticks_per_second == cells->column->ticks_per_second
                : schema->type == cells->column->type) {
        return cells->numbers;
    }
    void *numbers = pool_allocate(slice->scratch, cells->count, type_size(schema->type));
    if (!numbers) {
        return NULL;
    }
    uint64_t row = is_time ? convert_times(cells, schema->ticks_per_second, numbers)
                           : convert_numbers(scan, cells, schema->type, numbers);
    char fault[160];
    snprintf(fault, sizeof fault, "does not fit %s%s", column_full_type(schema).text,
             scan->is_append ? " exactly; convert the column, or load the table with a wider type"
                             : "");
    Status status = scan->is_append ? STATUS_MISMATCH : STATUS_INVALID;
    return row == cells->count || slice_refuse(slice, row, cells, status, fault) ? numbers : NULL;
}

/* Whether the values of one can become those of the other. */
static bool is_same_kind(const TableScan *scan, const ColumnSchema *a, const ColumnSchema *b) {
    return a->content == b->content &&
           (!scan->is_append || (a->type == TYPE_BOOL) == (b->type == TYPE_BOOL));
}

/* Cells of another kind will do if they are a key that is to be text, or are all null: pandas takes
 * a column with no values for floats. */
static bool change_kind(const TableScan *scan, const RowSlice *slice, int column,
                        ColumnCells *cells) {
    const ColumnSchema *schema = &scan->schema[column];
    const Id *key = &slice->part->columns[scan->columns[column]].key;
    bool has_values = !cells->present || memchr(cells->present, 1, cells->count);
    if (has_values && !(key->text && schema->content == HOLDS_TEXT)) {
        return fail(&scan->dataset->run->error, STATUS_MISMATCH,
                    "the column \"%s\" is %s in the file, but %s in the table; convert it, or send "
                    "the rows as CSV, which is read with the table's types",
                    schema->name, column_type_name(cells->column), column_type_name(schema));
    }
    *cells = (ColumnCells){.column = schema, .count = slice->count};
    return cells_repeat(slice->scratch, has_values ? key : NULL, cells);
}

static bool set_column(TableScan *scan, const RowSlice *slice, int column, TableBatch *batch) {
    const ColumnSchema *schema = &scan->schema[column];
    ColumnCells cells = slice->columns[column];
    if (!is_same_kind(scan, cells.column, schema) && !change_kind(scan, slice, column, &cells)) {
        return false;
    }
    if (cells.has_rounded) {
        __atomic_store_n(&scan->has_rounded[column], true, __ATOMIC_RELAXED);
    }
    ColumnRows rows = {.present = cells.present};
    if (schema->content == HOLDS_TEXT) {
        rows.texts = (IdList){cells.texts, cells.count};
    } else {
        rows.values = numbers_as(scan, slice, &cells, schema);
    }
    return (rows.texts.items || rows.values) && table_batch_set(batch, column, rows);
}

static bool take_rows(void *context, const RowSlice *slice) {
    TableScan *scan = context;
    pthread_mutex_lock(&scan->lock);
    TableBatch *batch = table_builder_insert(scan->builder, slice->count, slice->position);
    pthread_mutex_unlock(&scan->lock);
    for (int column = 0; batch && column < scan->column_count; column++) {
        if (!set_column(scan, slice, column, batch)) {
            return false;
        }
    }
    return batch != NULL;
}

Table *table_from_parts(Run *run, FileParts *parts, const TableOptions *options,
                        LoadReport *report) {
    SCOPED_DATASET dataset;
    if (!dataset_open(run, parts, &dataset)) {
        return NULL;
    }
    dataset_report(&dataset, report);
    SCOPED_MEMORY ColumnSchema *schema = memory_allocate(run, dataset.column_count, sizeof *schema);
    TableScan rows = {.dataset = &dataset,
                      .schema = schema,
                      .is_append = options->like != NULL,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    SCOPED_TABLE_BUILDER *builder = schema && choose_schema(&rows, options, report)
                                        ? table_builder_create(run, schema, rows.column_count)
                                        : NULL;
    rows.builder = builder;
    DatasetScan scan = {rows.columns, rows.column_count, take_rows, .context = &rows};
    bool is_read = builder && dataset_scan(&dataset, &scan);
    pthread_mutex_destroy(&rows.lock);
    for (int column = 0; is_read && column < rows.column_count; column++) {
        if (rows.has_rounded[column]) {
            report_warning(report,
                           "the column \"%.60s\" has decimals with more digits than fp64 holds, "
                           "which were rounded; save it as text or integers to keep them",
                           schema[column].name);
        }
    }
    return is_read ? table_builder_finish(builder) : NULL;
}
