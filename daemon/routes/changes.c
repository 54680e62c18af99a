/* Changes to a stored graph's edges. */
#include "daemon/routes/routes.h"
#include "engine/graph/change_list.h"
#include "engine/io/change_file.h"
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
    return graph && change_from_lists(&call->run, graph, patch->add, patch->remove,
                                      patch->duplicates, change);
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

static Graph *read_edges_request(Call *call, GraphRequest *parsed, Conditions *conditions) {
    if (!read_edges_query(&call->request, call->query, parsed)) {
        return NULL;
    }
    *conditions = call_conditions(call, true, parsed->if_version);
    parsed->options.max_unpacked_bytes = call->service->config->max_unpacked;
    SCOPED_GRAPH *graph = get_expected(call, conditions);
    return graph && change_file_options(&call->run, graph, &parsed->options) ? graph_retain(graph)
                                                                             : NULL;
}

/* A repeat gets the first reply, though its conditions no longer hold. */
bool check_added_edges(Call *call) {
    GraphRequest parsed;
    Conditions conditions;
    SCOPED_GRAPH *graph = call->key ? NULL : read_edges_request(call, &parsed, &conditions);
    return !failed(call_error(call));
}

/* Makes no change for a preview, which it answers itself. */
static bool read_file(Call *call, Conditions *conditions, Change *change) {
    GraphRequest parsed;
    const LoadOptions *options = &parsed.options;
    SCOPED_GRAPH *graph = read_edges_request(call, &parsed, conditions);
    SCOPED_GRAPH *loaded = graph ? load_body(call, options) : NULL;
    if (loaded && options->preview) {
        return call_finish_body(call) && reply_with_preview(call, loaded, options->preview);
    }
    return loaded && change_from_file(&call->run, graph, loaded, options->duplicates, change);
}

bool add_edges_of_file(Call *call) {
    Conditions conditions;
    SCOPED_CHANGE change = {0};
    return read_file(call, &conditions, &change) &&
           (!change.added || publish_change(call, &conditions, &change));
}
