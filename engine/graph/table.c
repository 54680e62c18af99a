#include "engine/graph/table.h"

#include <stdio.h>

#include "engine/base/integer.h"
#include "engine/device/memory.h"

Table *table_create(Run *run, const ColumnSchema *schema, int column_count, int segment_count) {
    SCOPED_TABLE *table = memory_zeroed(run, 1, sizeof *table);
    if (!table) {
        return NULL;
    }
    table->references = 1;
    table->schema = memory_allocate(run, column_count, sizeof *schema);
    table->segments = memory_zeroed(run, segment_count, sizeof *table->segments);
    if (!table->schema || !table->segments) {
        return NULL;
    }
    memcpy(table->schema, schema, column_count * sizeof *schema);
    table->column_count = column_count;
    for (; table->segment_count < segment_count; table->segment_count++) {
        TableSegment *segment = &table->segments[table->segment_count];
        segment->columns = memory_zeroed(run, column_count, sizeof *segment->columns);
        if (!segment->columns) {
            return NULL;
        }
    }
    return table_retain(table);
}

Table *table_retain(Table *table) {
    if (table) {
        __atomic_add_fetch(&table->references, 1, __ATOMIC_RELAXED);
    }
    return table;
}

void table_release(Table *table) {
    if (!table || __atomic_sub_fetch(&table->references, 1, __ATOMIC_ACQ_REL) > 0) {
        return;
    }
    for (int segment = 0; segment < table->segment_count; segment++) {
        TableColumn *columns = table->segments[segment].columns;
        for (int column = 0; column < table->column_count; column++) {
            matrix_release(columns[column].values);
            ids_release(columns[column].dictionary);
        }
        memory_free(columns);
    }
    memory_free(table->segments);
    memory_free(table->schema);
    memory_free(table);
}

int table_find_column(const Table *table, const char *name, size_t length) {
    return schema_find_column(table->schema, table->column_count, name, length);
}

int schema_find_column(const ColumnSchema *schema, int column_count, const char *name,
                       size_t length) {
    for (int column = 0; column < column_count; column++) {
        const char *own = schema[column].name;
        if (strlen(own) == length && memcmp(own, name, length) == 0) {
            return column;
        }
    }
    return -1;
}

/* A name may hold commas itself, so the longest that the list starts with is taken. */
static int take_column(const ColumnSchema *schema, int column_count, const char **list) {
    int found = -1;
    size_t longest = 0;
    for (int column = 0; column < column_count; column++) {
        size_t length = strlen(schema[column].name);
        if (length > longest && strncmp(*list, schema[column].name, length) == 0 &&
            ((*list)[length] == ',' || (*list)[length] == '\0')) {
            found = column;
            longest = length;
        }
    }
    *list += longest;
    return found;
}

int schema_choose_columns(const ColumnSchema *schema, int column_count, const char *owner,
                          const char *list, int *chosen, Error *error) {
    int count = 0;
    do {
        int column = take_column(schema, column_count, &list);
        if (column < 0) {
            fail(error, STATUS_INVALID, "`columns`: the %s has no column \"%.*s\"", owner,
                 (int)min_u64(strcspn(list, ","), MAX_COLUMN_NAME_BYTES), list);
            return 0;
        }
        for (int i = 0; i < count; i++) {
            if (chosen[i] == column) {
                fail(error, STATUS_INVALID, "`columns` has \"%s\" twice", schema[column].name);
                return 0;
            }
        }
        chosen[count++] = column;
    } while (*list++ == ',');
    return count;
}

bool refuse_extra_column(Error *error, const char *name) {
    return fail(error, STATUS_MISMATCH,
                "the file has a column \"%s\", and the table has none of that name; to leave it "
                "out, list the others in `columns`",
                name);
}

uint64_t table_bytes(const Table *table) {
    /* With what each column takes however few its rows are, which a wide table makes count. */
    uint64_t bytes =
        table->column_count * (sizeof(ColumnSchema) + table->segment_count * sizeof(Matrix));
    for (int segment = 0; segment < table->segment_count; segment++) {
        const TableColumn *columns = table->segments[segment].columns;
        for (int column = 0; column < table->column_count; column++) {
            bytes += matrix_bytes(columns[column].values);
            bytes += columns[column].dictionary ? ids_bytes(columns[column].dictionary) : 0;
        }
    }
    return bytes;
}

Matrix *column_create(Run *run, Type type, uint32_t rows, uint32_t nulls) {
    SCOPED_MATRIX *vector = vector_create(run, type, rows);
    if (!vector || (nulls > 0 && !matrix_allocate(run, vector, COMPONENT_BITMAP, rows, 1))) {
        return NULL;
    }
    vector->format = nulls > 0 ? FORMAT_BITMAP : FORMAT_FULL;
    vector->entries = rows - nulls;
    return matrix_retain(vector);
}

void column_set_present(Matrix *vector, uint32_t first_row, const uint8_t *present, uint32_t rows) {
    if (vector->format != FORMAT_BITMAP) {
        return;
    }
    uint8_t *bitmap = (uint8_t *)buffer_data(vector->components[COMPONENT_BITMAP]) + first_row;
    if (present) {
        memcpy(bitmap, present, rows);
    } else {
        memset(bitmap, 1, rows);
    }
}

bool column_keep(Run *run, TableColumn *column, Matrix *values, Ids *dictionary) {
    SCOPED_GRAPH *kept = graph_keep(run, values, NULL, dictionary);
    if (kept) {
        *column = (TableColumn){matrix_retain(kept->matrix), ids_retain(kept->col_ids)};
    }
    return kept != NULL;
}

const char *column_type_name(const ColumnSchema *column) {
    return column->content == HOLDS_TEXT    ? "text"
           : column->content == HOLDS_TIMES ? "timestamp"
                                            : TYPE_NAMES[column->type];
}

bool column_set_type(ColumnSchema *column, const char *name) {
    for (Type type = 0; type < (Type)NUMBER_TYPE_COUNT; type++) {
        if (strcmp(name, TYPE_NAMES[type]) == 0) {
            column->content = HOLDS_NUMBERS;
            column->type = type;
            return true;
        }
    }
    bool is_text = strcmp(name, "text") == 0;
    column->content = is_text ? HOLDS_TEXT : HOLDS_TIMES;
    column->type = is_text ? TYPE_INT32 : TYPE_INT64;
    return is_text || strcmp(name, "timestamp") == 0;
}

const char *column_unit_name(const ColumnSchema *column) {
    int64_t ticks = column->ticks_per_second;
    return ticks == 1 ? "s" : ticks == 1000 ? "ms" : ticks == 1000000 ? "us" : "ns";
}

ColumnTypeText column_full_type(const ColumnSchema *column) {
    ColumnTypeText type;
    if (column->content == HOLDS_TIMES) {
        snprintf(type.text, sizeof type.text, "timestamp[%s%s]", column_unit_name(column),
                 column->has_zone ? ", UTC" : "");
    } else {
        snprintf(type.text, sizeof type.text, "%s", column_type_name(column));
    }
    return type;
}

Graph *graph_of_table(Run *run, Table *table) {
    SCOPED_MATRIX *empty = table ? matrix_empty(run, TYPE_BOOL, 1, 0) : NULL;
    Graph *graph = empty ? graph_keep(run, empty, NULL, NULL) : NULL;
    if (graph) {
        graph->table = table_retain(table);
    }
    return graph;
}
