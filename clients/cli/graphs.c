/* The commands on graphs. */
#include "clients/cli/commands.h"
#include "clients/cli/display.h"
#include "clients/cli/fields.h"
#include "clients/cli/http.h"
#include "clients/cli/tables.h"

static const char GRAPH_ROUTE[] = "/v1/graphs/%s";

static void print_graphs(json_t *listing) {
    json_t *table = json_pack("[[sssssssss]]", "NAME", "VERSION", "ROWS", "COLS", "EDGES",
                              "DIRECTED", "TYPE", "FORMAT", "SIZE");
    json_t *graphs = json_object_get(listing, "graphs");
    for (size_t i = 0; i < json_array_size(graphs); i++) {
        json_t *graph = json_array_get(graphs, i);
        json_t *row = pick_cells(
            graph, NAMES("name", "version", "rows", "cols", "edges", "directed", "type", "format"));
        json_array_append_new(row, display_bytes(json_object_get(graph, "bytes")));
        json_array_append_new(table, row);
    }
    print_table(table);
}

static void print_new_graph(json_t *graph) {
    json_auto_t *listing = json_pack("{s[O]}", "graphs", graph);
    print_graphs(listing);
    print_warnings(json_object_get(graph, "load"));
}

static void print_description(json_t *graph) {
    json_auto_t *resident = json_incref(json_object_get(graph, "resident"));
    json_object_del(graph, "resident");
    print_object(graph);
    print_resident(resident);
}

ExitCode command_load(const Invocation *invocation) {
    return http_upload(invocation, "PUT", GRAPH_ROUTE, print_new_graph);
}

ExitCode command_append(const Invocation *invocation) {
    if (names_a_table(invocation)) {
        return append_to_table(invocation);
    }
    return http_upload(invocation, "POST", "/v1/graphs/%s/edges", print_new_graph);
}

ExitCode command_generate(const Invocation *invocation) {
    static const char *const OUTER_FIELDS[] = {"replace", "device",      "storage",
                                               "offsets", "distributed", NULL};
    json_auto_t *body = json_pack("{ss s{ss}}", "name", invocation->operands[0], "generate", "kind",
                                  invocation->operands[1]);
    if (!body) {
        return complain(EXIT_USAGE, "the name and the kind must be UTF-8");
    }
    json_t *generator = json_object_get(body, "generate");
    plain_fields_to_json(invocation->fields, NULL, generator);
    for (const char *const *field = OUTER_FIELDS; *field; field++) {
        json_object_set(body, *field, json_object_get(generator, *field));
        json_object_del(generator, *field);
    }
    return http_show(invocation, (HttpRequest){"POST", "/v1/graphs", .body = body},
                     print_new_graph);
}

ExitCode command_list(const Invocation *invocation) {
    return http_show(invocation, (HttpRequest){"GET", .path = "/v1/graphs"}, print_graphs);
}

ExitCode command_describe(const Invocation *invocation) {
    if (describe_if_table(invocation)) {
        return EXIT_DONE;
    }
    SCOPED_TEXT *path = route(GRAPH_ROUTE, invocation->operands[0], NO_FIELDS);
    return http_show(invocation, (HttpRequest){"GET", .path = path}, print_description);
}

ExitCode command_export(const Invocation *invocation) {
    if (names_a_table(invocation)) {
        return export_table(invocation);
    }
    return http_download(invocation, "/v1/graphs/%s/entries", invocation->operands[0],
                         invocation->fields);
}

ExitCode command_prefetch(const Invocation *invocation) {
    SCOPED_TEXT *path = route("/v1/graphs/%s/prefetch", invocation->operands[0], NO_FIELDS);
    json_auto_t *body = json_object();
    plain_fields_to_json(invocation->fields, "components", body);
    return http_show(invocation, (HttpRequest){"POST", path, .body = body}, print_description);
}

ExitCode command_delete(const Invocation *invocation) {
    const char *pattern = names_a_table(invocation) ? TABLE_ROUTE : GRAPH_ROUTE;
    SCOPED_TEXT *path = route(pattern, invocation->operands[0], NO_FIELDS);
    return http_show(invocation, (HttpRequest){"DELETE", .path = path}, NULL);
}
