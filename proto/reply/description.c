#include "proto/reply/description.h"

#include "engine/backend/backend.h"
#include "engine/matrix/derived.h"
#include "proto/export/table.h"

typedef struct {
    Writer *writer;
    const Device *device;
    const Graph *graph;
    const char *column; /* Of a table, or NULL. */
} Inventory;

void write_position(Writer *writer, const char *key, const Device *device) {
    if (device_is_host(device)) {
        write_string(writer, key, "cpu");
    } else {
        write_integer(writer, key, device->position);
    }
}

static void write_item(const Inventory *inventory, const char *name, uint64_t bytes, bool derived,
                       bool pinned) {
    Writer *writer = inventory->writer;
    begin_object(writer, NULL);
    write_position(writer, "device", inventory->device);
    write_string(writer, "graph", inventory->graph->name);
    write_integer(writer, "version", inventory->graph->version);
    if (inventory->column) {
        write_string(writer, "column", inventory->column);
    }
    write_string(writer, "component", name);
    write_count(writer, "bytes", bytes);
    write_flag(writer, "derived", derived);
    write_flag(writer, "pinned", pinned);
    end_object(writer);
}

static void write_derived(void *context, const Device *device, const char *name, uint64_t bytes,
                          bool held) {
    const Inventory *inventory = context;
    if (device == inventory->device) {
        write_item(inventory, name, bytes, true, held);
    }
}

static void write_matrix_items(Inventory *inventory, Matrix *matrix) {
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        const Buffer *buffer = matrix->components[i];
        if (buffer && buffer_is_resident(buffer, inventory->device)) {
            write_item(inventory, COMPONENT_NAMES[i], buffer_bytes(buffer), false,
                       buffer_is_held(buffer, inventory->device));
        }
    }
    derived_visit(matrix, write_derived, inventory);
}

void write_resident_items(Writer *writer, const Device *device, const Graph *graph) {
    Inventory inventory = {writer, device, graph, NULL};
    const Table *table = graph->table;
    if (!table) {
        write_matrix_items(&inventory, graph->matrix);
        return;
    }
    derived_visit(graph->matrix, write_derived, &inventory);
    for (int column = 0; column < table->column_count; column++) {
        inventory.column = table->schema[column].name;
        for (int segment = 0; segment < table->segment_count; segment++) {
            write_matrix_items(&inventory, table->segments[segment].columns[column].values);
        }
    }
}

static void write_load_report(Writer *writer, const LoadReport *report) {
    begin_object(writer, "load");
    for (int i = 0; i < report->fact_count; i++) {
        const LoadFact *fact = &report->facts[i];
        if (fact->kind == LOAD_FACT_TEXT) {
            write_string(writer, fact->name, fact->text);
        } else if (fact->kind == LOAD_FACT_NUMBER) {
            write_integer(writer, fact->name, fact->number);
        } else {
            write_flag(writer, fact->name, fact->number != 0);
        }
    }
    begin_array(writer, "warnings");
    for (int i = 0; i < report->warning_count; i++) {
        write_string(writer, NULL, report->warnings[i]);
    }
    end_array(writer);
    end_object(writer);
}

static const char *id_type_name(const Graph *graph) {
    if (!graph->col_ids) {
        return "none";
    }
    bool has_text_rows = graph->row_ids && graph->row_ids->kind == IDS_TEXT;
    return has_text_rows || graph->col_ids->kind == IDS_TEXT ? "text" : "integer";
}

static void write_table_members(Writer *writer, const Table *table) {
    write_count(writer, "rows", table->rows);
    begin_array(writer, "columns");
    for (int column = 0; column < table->column_count; column++) {
        uint64_t nulls = table->rows;
        for (int segment = 0; segment < table->segment_count; segment++) {
            nulls -= table->segments[segment].columns[column].values->entries;
        }
        begin_object(writer, NULL);
        write_column_members(writer, &table->schema[column]);
        write_count(writer, "nulls", nulls);
        end_object(writer);
    }
    end_array(writer);
    write_integer(writer, "segments", table->segment_count);
}

static void write_matrix_members(Writer *writer, const Graph *graph) {
    const Matrix *matrix = graph->matrix;
    if (graph_is_vector(graph)) {
        write_count(writer, "size", matrix->cols);
        write_count(writer, "entries", matrix->entries);
    } else {
        write_count(writer, "rows", matrix->rows);
        write_count(writer, "cols", matrix->cols);
        write_count(writer, "entries", matrix->entries);
        write_count(writer, "edges", graph_edges(graph));
        write_flag(writer, "directed", graph->directed);
        write_count(writer, "self_loops", graph->self_loops);
        write_flag(writer, "distributed", matrix_is_distributed(matrix));
    }
    write_value_type(writer, "type", graph_value_type(graph));
    write_string(writer, "id_type", id_type_name(graph));
    write_string(writer, "format", FORMAT_NAMES[matrix->format]);
    if (!format_is_dense(matrix->format)) {
        write_integer(writer, "offsets", matrix->wide_offsets ? 64 : 32);
    }
    write_flag(writer, "iso", matrix_is_iso(matrix));
}

void write_description_members(Writer *writer, const Engine *engine, const Graph *graph) {
    write_string(writer, "name", graph->name);
    write_integer(writer, "version", graph->version);
    if (graph_is_table(graph)) {
        write_table_members(writer, graph->table);
    } else {
        write_matrix_members(writer, graph);
    }
    write_count(writer, "bytes", graph_bytes(graph));
    begin_array(writer, "resident");
    for (int i = 0; i < engine->device_count; i++) {
        write_resident_items(writer, &engine->devices[i], graph);
    }
    end_array(writer);
    write_load_report(writer, &graph->load);
}

void write_preview_members(Writer *writer, const Graph *start, const Preview *preview) {
    write_flag(writer, "directed", start->directed);
    write_string(writer, "type", TYPE_NAMES[start->matrix->type]);
    write_load_report(writer, &start->load);
    begin_array(writer, "columns");
    for (int i = 0; i < preview->column_count; i++) {
        write_string(writer, NULL, preview->columns[i].text);
    }
    end_array(writer);
    begin_array(writer, "edges");
    for (const PreviewEdge *edge = preview->edges; edge < preview->edges + preview->edge_count;
         edge++) {
        begin_array(writer, NULL);
        write_id(writer, start->row_ids, edge->row);
        write_id(writer, start->col_ids, edge->col);
        if (preview->weighted) {
            write_scalar(writer, NULL, edge->weight);
        }
        end_array(writer);
    }
    end_array(writer);
}

static void write_counter(Writer *writer, const char *key, const uint64_t *counter) {
    write_count(writer, key, __atomic_load_n(counter, __ATOMIC_RELAXED));
}

void write_device_members(Writer *writer, const Device *device) {
    if (!device_is_host(device)) {
        write_integer(writer, "position", device->position);
        write_integer(writer, "ordinal", device->ordinal);
    }
    write_string(writer, "name", device->name);
    write_string(writer, "backend", device->backend->name);
    write_count(writer, "budget", device->budget);
    write_counter(writer, "used", &device->used);
    write_counter(writer, "peak", &device->peak);
    write_counter(writer, "prefetched_bytes", &device->prefetched_bytes);
    write_counter(writer, "evictions", &device->evictions);
}
