#include "daemon/catalog/import.h"
#include "daemon/routes/routes.h"
#include "daemon/work/generation.h"
#include "engine/graph/patch.h"
#include "proto/reply/preview.h"
#include "proto/request/graph.h"

bool list_graphs(Call *call) {
    return reply_with_list(call, KIND_GRAPH);
}

bool describe_graph(Call *call) {
    SCOPED_GRAPH *graph = get_named(call, KIND_GRAPH);
    return graph && reply_with_description(call, 200, graph);
}

bool delete_graph(Call *call) {
    return delete_named(call, KIND_GRAPH);
}

/* A preview replaces nothing, so its name may be taken. */
static bool check_target(Call *call, const char *name, const GraphRequest *parsed) {
    Conditions conditions = call_conditions(call, parsed->replace, parsed->if_version);
    return parsed->options.preview || check_new_name(call, name, KIND_GRAPH, &conditions);
}

static bool publish_graph(Call *call, const char *name, Graph *graph, const GraphRequest *parsed) {
    Conditions conditions = call_conditions(call, parsed->replace, parsed->if_version);
    bool is_file = parsed->origin == ORIGIN_UPLOAD || parsed->origin == ORIGIN_PATH;
    conditions.is_empty_file = is_file && graph && graph->matrix->entries == 0;
    return publish(call, name, graph, &conditions);
}

/* Takes over `start`. */
static bool reply_with_preview(Call *call, Graph *start, const Preview *preview) {
    SCOPED_GRAPH *owned = start;
    if (!owned || !call_finish_body(call)) {
        return false;
    }
    Writer writer = call_reply_json(call, 200);
    write_preview_members(&writer, owned, preview);
    end_document(&writer);
    return true;
}

static bool read_upload(Call *call, GraphRequest *parsed) {
    return read_upload_query(&call->request, call->query, parsed) &&
           check_target(call, call->name, parsed);
}

bool check_graph_upload(Call *call) {
    GraphRequest parsed;
    return read_upload(call, &parsed);
}

/* `curl -d @FILE` drops line ends and NULs, so a form with none may be a file run into one line. */
typedef struct {
    ByteSource source;
    bool may_be_stripped;
} WatchedBody;

static int64_t read_watched(void *context, void *destination, size_t capacity, Error *error) {
    WatchedBody *body = context;
    int64_t count = body->source.read(body->source.context, destination, capacity, error);
    for (int64_t i = 0; body->may_be_stripped && i < count; i++) {
        char byte = ((const char *)destination)[i];
        body->may_be_stripped = byte != '\n' && byte != '\r' && byte != '\0';
    }
    return count;
}

static Graph *load_body(Call *call, const LoadOptions *options) {
    WatchedBody body = {call_body(call), call->is_form};
    SCOPED_GRAPH *graph = graph_load(&call->run, (ByteSource){read_watched, &body}, options);
    Status status = call_error(call)->status;
    bool is_suspect = graph ? graph->load.warning_count > 0
                            : status == STATUS_BAD_FILE || status == STATUS_AMBIGUOUS ||
                                  status == STATUS_TOO_LARGE;
    if (is_suspect && body.may_be_stripped) {
        error_clear(call_error(call));
        fail(call_error(call), STATUS_BAD_FILE,
             "the file has no line end, as after `curl -d @FILE`; send it with `curl -T FILE`");
        return NULL;
    }
    return graph_retain(graph);
}

bool upload_graph(Call *call) {
    GraphRequest parsed;
    if (!read_upload(call, &parsed)) {
        return false;
    }
    parsed.options.max_unpacked_bytes = call->service->config->max_unpacked;
    if (parsed.options.preview) {
        return reply_with_preview(call, load_body(call, &parsed.options), parsed.options.preview);
    }
    return publish_graph(call, call->name, load_body(call, &parsed.options), &parsed);
}

static Graph *make_graph(Call *call, const GraphRequest *parsed) {
    switch (parsed->origin) {
    case ORIGIN_GENERATE:
        return generate_graph(call->service->workers, &call->run, parsed);
    case ORIGIN_PATH:
        return import_graph(&call->run, call->service->import_root, parsed->path, &parsed->options);
    default:
        return graph_from_edges(&call->run, parsed->edges, parsed->vertices, &parsed->options);
    }
}

bool create_graph(Call *call) {
    GraphRequest parsed;
    if (!read_graph_request(&call->request, call->query, &parsed) ||
        !check_target(call, parsed.name, &parsed)) {
        return false;
    }
    parsed.options.max_unpacked_bytes = call->service->config->max_unpacked;
    if (parsed.options.preview) {
        return reply_with_preview(call, make_graph(call, &parsed), parsed.options.preview);
    }
    return publish_graph(call, parsed.name, make_graph(call, &parsed), &parsed);
}

static Graph *apply_patch(Run *run, const Graph *current, const void *argument) {
    const PatchRequest *patch = argument;
    return graph_patch(run, current, patch->add, patch->remove);
}

bool patch_graph(Call *call) {
    PatchRequest patch;
    if (!read_patch_request(&call->request, &patch)) {
        return false;
    }
    Conditions conditions = call_conditions(call, true, patch.if_version);
    SCOPED_GRAPH *graph = catalog_revise(call->service->catalog, &call->run, call->name,
                                         &conditions, apply_patch, &patch);
    if (!graph) {
        return false;
    }
    add_entity_tag(&call->reply, graph);
    return reply_with_description(call, 200, graph);
}
