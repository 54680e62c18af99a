/* The commands on tables. */
#include "clients/cli/tables.h"

#include "clients/cli/commands.h"
#include "clients/cli/display.h"
#include "clients/cli/fields.h"
#include "clients/cli/http.h"

static const char ROWS_ROUTE[] = "/v1/tables/%s/rows";

static void print_tables(json_t *listing) {
    json_t *lines = json_pack("[[sssss]]", "NAME", "VERSION", "ROWS", "COLUMNS", "SIZE");
    json_t *tables = json_object_get(listing, "tables");
    for (size_t i = 0; i < json_array_size(tables); i++) {
        json_t *table = json_array_get(tables, i);
        json_t *line = pick_cells(table, NAMES("name", "version", "rows"));
        size_t columns = json_array_size(json_object_get(table, "columns"));
        json_array_append_new(line, json_integer((json_int_t)columns));
        json_array_append_new(line, display_bytes(json_object_get(table, "bytes")));
        json_array_append_new(lines, line);
    }
    print_table(lines);
}

static void print_columns(const json_t *columns) {
    json_t *lines = json_pack("[[sss]]", "COLUMN", "TYPE", "NULLS");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        json_t *column = json_array_get(columns, i);
        json_array_append_new(lines, pick_cells(column, NAMES("name", "type", "nulls")));
    }
    putchar('\n');
    print_table(lines);
}

static void print_new_version(json_t *table) {
    json_auto_t *listing = json_pack("{s[O]}", "tables", table);
    print_tables(listing);
    print_warnings(json_object_get(table, "load"));
}

static void print_new_table(json_t *table) {
    print_new_version(table);
    print_columns(json_object_get(table, "columns"));
}

static void print_description(json_t *table) {
    json_auto_t *columns = json_incref(json_object_get(table, "columns"));
    json_auto_t *resident = json_incref(json_object_get(table, "resident"));
    json_object_del(table, "columns");
    json_object_del(table, "resident");
    print_object(table);
    print_columns(columns);
    print_resident(resident);
}

static bool find_table(const Invocation *invocation, HttpReply *reply) {
    SCOPED_TEXT *path = route(TABLE_ROUTE, invocation->operands[0], NO_FIELDS);
    return http_finds(invocation, path, reply);
}

bool names_a_table(const Invocation *invocation) {
    SCOPED_REPLY ignored = {0};
    return find_table(invocation, &ignored);
}

bool describe_if_table(const Invocation *invocation) {
    SCOPED_REPLY reply = {0};
    bool is_table = find_table(invocation, &reply);
    if (is_table) {
        reply_show(invocation, &reply, print_description);
    }
    return is_table;
}

ExitCode command_load_table(const Invocation *invocation) {
    return http_upload(invocation, "PUT", TABLE_ROUTE, print_new_table);
}

ExitCode command_tables(const Invocation *invocation) {
    return http_show(invocation, (HttpRequest){"GET", .path = "/v1/tables"}, print_tables);
}

ExitCode append_to_table(const Invocation *invocation) {
    return http_upload(invocation, "POST", ROWS_ROUTE, print_new_version);
}

ExitCode export_table(const Invocation *invocation) {
    return http_download(invocation, ROWS_ROUTE, invocation->operands[0], invocation->fields);
}
