#include "daemon/routes/routes.h"
#include "proto/reply/description.h"

static const char *const COLLECTIONS[] = {[KIND_GRAPH] = "graphs", [KIND_VECTOR] = "vectors"};

bool reply_with_list(Call *call, Kind kind) {
    CLEANUP(graph_list_free) GraphList list = {0};
    if (!catalog_list(call->service->catalog, &list, call_error(call))) {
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

bool reply_with_description(Call *call, unsigned status, const Graph *graph) {
    Writer writer = call_reply_json(call, status);
    write_description_members(&writer, call->service->engine, graph);
    end_document(&writer);
    return true;
}

bool check_new_name(Call *call, const char *name, Kind kind, bool replace) {
    return check_name(name, "name", call_error(call)) &&
           catalog_check_name(call->service->catalog, name, kind, replace, call_error(call));
}

bool publish(Call *call, const char *name, Graph *graph, bool replace) {
    SCOPED_GRAPH *owned = graph;
    if (!owned || !call_finish_body(call) ||
        !catalog_put(call->service->catalog, &call->run, name, owned, replace)) {
        return false;
    }
    reply_add_header(&call->reply, "Location", "/v1/%s/%s", COLLECTIONS[kind_of(owned)],
                     owned->name);
    return reply_with_description(call, 201, owned);
}

bool delete_named(Call *call, Kind kind) {
    call->reply.status = 204;
    return catalog_delete(call->service->catalog, &call->run, call->name, kind);
}
