#include "daemon/routes/routes.h"
#include "proto/reply/description.h"

static const char *const COLLECTIONS[] = {
    [KIND_GRAPH] = "graphs", [KIND_VECTOR] = "vectors", [KIND_TABLE] = "tables"};

bool list_named(Call *call) {
    Kind kind = call->route->kind;
    CLEANUP(graph_list_free) GraphList list = {0};
    if (!catalog_list(call->service->catalog, call->prefix, &list, call_error(call))) {
        return false;
    }
    Writer writer = call_reply_json(call, 200);
    begin_array(&writer, COLLECTIONS[kind]);
    for (size_t i = 0; i < list.count; i++) {
        if (kind_of(list.graphs[i]) == kind) {
            begin_object(&writer, NULL);
            write_description_members(&writer, call->service->engine, list.graphs[i]);
            end_object(&writer);
        }
    }
    end_array(&writer);
    end_document(&writer);
    return true;
}

bool describe_named(Call *call) {
    SCOPED_GRAPH *graph = get_named(call);
    return graph && reply_with_description(call, 200, graph);
}

bool reply_with_description(Call *call, unsigned status, const Graph *graph) {
    Writer writer = call_reply_json(call, status);
    write_description_members(&writer, call->service->engine, graph);
    end_document(&writer);
    return true;
}

void add_entity_tag(Reply *reply, const Graph *graph) {
    reply_add_header(reply, "ETag", "%s", entity_tag(graph).text);
}

Conditions call_conditions(const Call *call, bool replace, int64_t if_version) {
    return (Conditions){.replace = replace,
                        .if_version = if_version,
                        .if_match = call->if_match,
                        .if_none_match = call->if_none_match,
                        .quota = &call->tenant->quota};
}

Graph *get_named(Call *call) {
    SCOPED_GRAPH *graph =
        catalog_get(call->service->catalog, call->name, call->route->kind, call_error(call));
    Conditions conditions = {.if_version = NOT_GIVEN, .if_match = call->if_match};
    if (!graph || !conditions_hold(&conditions, call->name, graph, call_error(call))) {
        return NULL;
    }
    add_entity_tag(&call->reply, graph);
    return graph_retain(graph);
}

bool check_new_name(Call *call, const char *name, Kind kind, const Conditions *conditions) {
    return check_name(name, "name", call_error(call)) && request_may_name(&call->request, name) &&
           catalog_check_name(call->service->catalog, name, kind, conditions, call_error(call));
}

bool check_line_ends(Call *call, bool is_suspect) {
    Error *error = call_error(call);
    bool is_misread = error->status == STATUS_OK || error->status == STATUS_BAD_FILE ||
                      error->status == STATUS_AMBIGUOUS || error->status == STATUS_TOO_LARGE;
    if (!is_suspect || !is_misread || !call->may_be_stripped) {
        return true;
    }
    error_clear(error);
    return fail(error, STATUS_BAD_FILE,
                "the file has no line end, as after `curl -d @FILE`; send it with `curl -T FILE`");
}

bool publish(Call *call, const char *name, Graph *graph, const Conditions *conditions) {
    if (!call_finish_body(call) ||
        !catalog_put(call->service->catalog, &call->run, name, graph, conditions)) {
        return false;
    }
    reply_add_header(&call->reply, "Location", "/v1/%s/%s", COLLECTIONS[kind_of(graph)],
                     graph->name);
    add_entity_tag(&call->reply, graph);
    return reply_with_description(call, 201, graph);
}

bool delete_named(Call *call) {
    call->reply.status = 204;
    Conditions conditions = call_conditions(call, false, NOT_GIVEN);
    return catalog_delete(call->service->catalog, &call->run, call->name, call->route->kind,
                          &conditions);
}
