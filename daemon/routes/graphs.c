#include "daemon/catalog/dealing.h"
#include "daemon/catalog/import.h"
#include "daemon/routes/routes.h"
#include "daemon/work/generation.h"
#include "proto/reply/description.h"
#include "proto/request/graph.h"

/* A preview replaces nothing, so its name may be taken. */
static bool check_target(Call *call, const char *name, const GraphRequest *parsed) {
    Conditions conditions = call_conditions(call, parsed->replace, parsed->if_version);
    return check_distributed(call->service->config, &parsed->options, call_error(call)) &&
           (parsed->options.preview || check_new_name(call, name, KIND_GRAPH, &conditions));
}

static bool read_upload(Call *call, GraphRequest *parsed) {
    return read_upload_query(&call->request, call->query, parsed) &&
           check_target(call, call->name, parsed);
}

bool check_graph_upload(Call *call) {
    GraphRequest parsed;
    return read_upload(call, &parsed);
}

static Graph *load_graph(Run *run, ByteSource source, const void *options) {
    return graph_load(run, source, options);
}

Graph *load_body(Call *call, const LoadOptions *options) {
    SCOPED_GRAPH *graph = graph_load(&call->run, call_body(call), options);
    bool is_suspect = !graph || graph->load.warning_count > 0;
    return check_line_ends(call, is_suspect) ? graph_retain(graph) : NULL;
}

static Graph *make_graph(Call *call, const GraphRequest *parsed) {
    switch (parsed->origin) {
    case ORIGIN_UPLOAD:
        return load_body(call, &parsed->options);
    case ORIGIN_GENERATE:
        return generate_graph(call->service->workers, &call->run, parsed, call->tenant->team);
    case ORIGIN_PATH:
        return import_file(&call->run, call->service->import_root, call->tenant->team, parsed->path,
                           load_graph, &parsed->options);
    default:
        return graph_from_edges(&call->run, parsed->edges, parsed->vertices, &parsed->options);
    }
}

bool reply_with_preview(Call *call, const Graph *start, const Preview *preview) {
    call->frees_key = true;
    Writer writer = call_reply_json(call, 200);
    write_preview_members(&writer, start, preview);
    end_document(&writer);
    return true;
}

static bool make_and_reply(Call *call, const char *name, GraphRequest *parsed) {
    parsed->options.max_unpacked_bytes = call->service->config->max_unpacked;
    parsed->options.origin =
        (FileOrigin){call->service->import_root, call->tenant->team, parsed->path};
    Dealer dealer;
    offer_dealer(call->service->config, call->service->engine, &parsed->options, &dealer);
    SCOPED_GRAPH *graph = make_graph(call, parsed);
    if (!graph) {
        return false;
    }
    if (parsed->options.preview) {
        return call_finish_body(call) && reply_with_preview(call, graph, parsed->options.preview);
    }
    Conditions conditions = call_conditions(call, parsed->replace, parsed->if_version);
    bool is_file = parsed->origin == ORIGIN_UPLOAD || parsed->origin == ORIGIN_PATH;
    conditions.is_empty_file = is_file && graph->matrix->entries == 0;
    return publish(call, name, graph, &conditions);
}

bool upload_graph(Call *call) {
    GraphRequest parsed;
    return read_upload(call, &parsed) && make_and_reply(call, call->name, &parsed);
}

bool create_graph(Call *call) {
    GraphRequest parsed;
    return read_graph_request(&call->request, call->query, &parsed) &&
           check_target(call, parsed.name, &parsed) && make_and_reply(call, parsed.name, &parsed);
}
