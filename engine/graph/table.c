#include "engine/graph/table.h"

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
    for (int column = 0; column < table->column_count; column++) {
        const char *own = table->schema[column].name;
        if (strlen(own) == length && memcmp(own, name, length) == 0) {
            return column;
        }
    }
    return -1;
}

uint64_t table_bytes(const Table *table) {
    uint64_t bytes = 0;
    for (int segment = 0; segment < table->segment_count; segment++) {
        const TableColumn *columns = table->segments[segment].columns;
        for (int column = 0; column < table->column_count; column++) {
            bytes += matrix_bytes(columns[column].values);
            bytes += columns[column].dictionary ? ids_bytes(columns[column].dictionary) : 0;
        }
    }
    return bytes;
}

Graph *graph_of_table(Run *run, Table *table) {
    SCOPED_MATRIX *empty = table ? matrix_empty(run, TYPE_BOOL, 1, 0) : NULL;
    Graph *graph = empty ? graph_keep(run, empty, NULL, NULL) : NULL;
    if (graph) {
        graph->table = table_retain(table);
    }
    return graph;
}
