/* Changes to a stored graph's edges. */
#include "daemon/routes/routes.h"
#include "engine/graph/change_list.h"
#include "proto/request/graph.h"

bool publish_change(Call *call, const Conditions *conditions, const Change *change) {
    if (!call_finish_body(call)) {
        return false;
    }
    SCOPED_GRAPH *next = catalog_revise(call->service->catalog, &call->run, call->name,
                                        call->route->kind, conditions, change);
    if (!next) {
        return false;
    }
    add_entity_tag(&call->reply, next);
    return reply_with_description(call, 200, next);
}

/* What a change is made for. The catalog checks the conditions again when it is applied. */
static Graph *get_expected(Call *call, const Conditions *conditions) {
    Error *error = call_error(call);
    SCOPED_GRAPH *graph = catalog_get(call->service->catalog, call->name, KIND_GRAPH, error);
    return graph && conditions_hold(conditions, call->name, graph, error) ? graph_retain(graph)
                                                                          : NULL;
}

static bool read_lists(Call *call, const PatchRequest *patch, const Conditions *conditions,
                       Change *change) {
    SCOPED_GRAPH *graph = get_expected(call, conditions);
    return graph &&
           change_from_lists(&call->run, graph, patch->add, patch->remove, DUPLICATES_LAST, change);
}

bool patch_graph(Call *call) {
    PatchRequest patch;
    if (!read_patch_request(&call->request, &patch)) {
        return false;
    }
    Conditions conditions = call_conditions(call, true, patch.if_version);
    SCOPED_CHANGE change = {0};
    return read_lists(call, &patch, &conditions, &change) &&
           publish_change(call, &conditions, &change);
}
