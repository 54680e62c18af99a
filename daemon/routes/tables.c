#include "daemon/catalog/import.h"
#include "daemon/routes/routes.h"
#include "proto/export/columnar.h"
#include "proto/request/table.h"

static Graph *load_table(Run *run, ByteSource source, const void *options) {
    return table_load(run, source, options);
}

static Graph *load_file(Call *call, TableRequest *parsed) {
    parsed->options.file.max_unpacked_bytes = call->service->config->max_unpacked;
    if (parsed->path) {
        return import_file(&call->run, call->service->import_root, call->tenant->team, parsed->path,
                           load_table, &parsed->options);
    }
    SCOPED_GRAPH *holder = table_load(&call->run, call_body(call), &parsed->options);
    bool is_suspect = !holder || holder->table->rows == 0;
    return check_line_ends(call, is_suspect) ? graph_retain(holder) : NULL;
}

static bool check_target(Call *call, const char *name, const TableRequest *parsed) {
    Conditions conditions = call_conditions(call, parsed->replace, parsed->if_version);
    return check_new_name(call, name, KIND_TABLE, &conditions);
}

static bool load_and_publish(Call *call, const char *name, TableRequest *parsed) {
    SCOPED_GRAPH *holder = load_file(call, parsed);
    Conditions conditions = call_conditions(call, parsed->replace, parsed->if_version);
    conditions.is_empty_file = holder && holder->table->rows == 0;
    return holder && publish(call, name, holder, &conditions);
}

static bool read_upload(Call *call, TableRequest *parsed) {
    return read_table_query(&call->request, call->query, parsed) &&
           check_target(call, call->name, parsed);
}

bool check_table_upload(Call *call) {
    TableRequest parsed;
    return read_upload(call, &parsed);
}

bool upload_table(Call *call) {
    TableRequest parsed;
    return read_upload(call, &parsed) && load_and_publish(call, call->name, &parsed);
}

bool import_table(Call *call) {
    TableRequest parsed;
    return read_table_request(&call->request, call->query, &parsed) &&
           check_target(call, parsed.name, &parsed) && load_and_publish(call, parsed.name, &parsed);
}

bool check_append(Call *call) {
    TableRequest parsed;
    return read_append_query(&call->request, call->query, &parsed) &&
           (!parsed.path || call->body_bytes == 0 ||
            fail(call_error(call), STATUS_BAD_FIELD,
                 "give the rows as the body or by `path`, not both"));
}

bool append_rows(Call *call) {
    Catalog *catalog = call->service->catalog;
    TableRequest parsed;
    if (!read_append_query(&call->request, call->query, &parsed)) {
        return false;
    }
    Conditions conditions = call_conditions(call, true, parsed.if_version);
    SCOPED_GRAPH *current = catalog_get(catalog, call->name, KIND_TABLE, call_error(call));
    if (!current || !conditions_hold(&conditions, call->name, current, call_error(call))) {
        return false;
    }
    parsed.options.like = current->table;
    SCOPED_CHANGE change = {.added = load_file(call, &parsed)};
    SCOPED_GRAPH *next =
        change.added && call_finish_body(call)
            ? catalog_revise(catalog, &call->run, call->name, KIND_TABLE, &conditions, &change)
            : NULL;
    if (!next) {
        return false;
    }
    add_entity_tag(&call->reply, next);
    return reply_with_description(call, 200, next);
}

bool export_rows(Call *call) {
    RowsRequest parsed;
    TablePage page;
    SCOPED_GRAPH *holder =
        read_rows_query(&call->request, call->query, &parsed) ? get_named(call) : NULL;
    if (!holder || !choose_page(&call->request, &parsed, holder, &page)) {
        return false;
    }
    ExportFormat format = parsed.options.format;
    if (export_is_columnar(format)) {
        return check_columnar_export(format, call_error(call)) &&
               export_table_columnar(&call->run, begin_export(call, format, holder->name), &page,
                                     format);
    }
    Text *text = begin_export(call, format, holder->name);
    return export_table(&call->run, text, &page, &parsed.options) && !failed(call_error(call));
}
