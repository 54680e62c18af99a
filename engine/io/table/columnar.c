#include "engine/io/table/columnar.h"

#include <stdio.h>

#include "engine/io/arrow/scan.h"
#include "engine/io/table/builder.h"

typedef struct {
    const Dataset *dataset;
    int columns[MAX_COLUMNS]; /* The dataset's, for each of the table's. */
    ColumnSchema *schema;
    int column_count;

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

/* Rows that join a table keep their own types, for the append to compare, but for what a file
 * cannot say: the type of nulls and of a folder's key, and a unit that Parquet lacks. */
static void suit_table(const DatasetColumn *column, const ColumnSchema *wanted,
                       ColumnSchema *schema) {
    bool is_key = column->stored.storage == STORED_IN_PATH;
    if (has_only_nulls(column) || (is_key && wanted->content == HOLDS_TEXT)) {
        *schema = *wanted;
    } else if (schema->content == HOLDS_TIMES && wanted->content == HOLDS_TIMES) {
        schema->ticks_per_second = wanted->ticks_per_second;
    }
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
    const ColumnSchema *wanted =
        like ? find_named(like->schema, like->column_count, schema->name) : NULL;
    const ColumnSchema *given =
        find_named(options->types.items, options->types.count, schema->name);
    if (wanted) {
        suit_table(column, wanted, schema);
    }
    return dataset_check_readable(scan->dataset, position) &&
           (!given || take_given_type(run, column, given, schema));
}

static bool choose_schema(TableScan *scan, const TableOptions *options, LoadReport *report) {
    const Dataset *dataset = scan->dataset;
    for (int i = 0; i < dataset->column_count; i++) {
        if (!leaves_out(&dataset->columns[i], report) && !add_column(scan, i, options)) {
            return false;
        }
    }
    for (int i = 0; i < options->types.count; i++) {
        const char *name = options->types.items[i].name;
        if (!find_named(scan->schema, scan->column_count, name)) {
            return fail(&dataset->run->error, STATUS_INVALID,
                        "`types`: the file has no column \"%s\"", name);
        }
    }
    return true;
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

static const void *numbers_as(const RowSlice *slice, const ColumnCells *cells,
                              const ColumnSchema *schema) {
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
                           : cells_convert(cells, schema->type, numbers);
    char fault[64];
    snprintf(fault, sizeof fault, "does not fit %s", column_full_type(schema).text);
    return row == cells->count || slice_refuse(slice, row, cells, STATUS_INVALID, fault) ? numbers
                                                                                         : NULL;
}

static bool set_column(const TableScan *scan, const RowSlice *slice, int column,
                       TableBatch *batch) {
    const ColumnSchema *schema = &scan->schema[column];
    ColumnCells cells = slice->columns[column];
    if (cells.column->content != schema->content) { /* Only nulls, or a key that is to be text. */
        const Id *key = &slice->part->columns[scan->columns[column]].key;
        cells = (ColumnCells){.column = schema, .count = slice->count};
        if (!cells_repeat(slice->scratch, key->text ? key : NULL, &cells)) {
            return false;
        }
    }
    ColumnRows rows = {.present = cells.present};
    if (schema->content == HOLDS_TEXT) {
        rows.texts = (IdList){cells.texts, cells.count};
    } else {
        rows.values = numbers_as(slice, &cells, schema);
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
    TableScan rows = {.dataset = &dataset, .schema = schema, .lock = PTHREAD_MUTEX_INITIALIZER};
    SCOPED_TABLE_BUILDER *builder = schema && choose_schema(&rows, options, report)
                                        ? table_builder_create(run, schema, rows.column_count)
                                        : NULL;
    rows.builder = builder;
    DatasetScan scan = {rows.columns, rows.column_count, take_rows, .context = &rows};
    bool is_read = builder && dataset_scan(&dataset, &scan);
    pthread_mutex_destroy(&rows.lock);
    return is_read ? table_builder_finish(builder) : NULL;
}
