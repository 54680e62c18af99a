#include <inttypes.h>

#include "daemon/routes/routes.h"
#include "engine/base/clock.h"
#include "proto/reply/description.h"
#include "proto/request/graph.h"

/* Moving or planning a larger graph would hold up the short worker. */
enum { MAX_SHORT_PREFETCH_BYTES = 32 << 20 };

static void write_device(Writer *writer, const char *key, Service *service, const Device *device,
                         const GraphList *list) {
    Occupancy occupancy = workers_occupancy(service->workers, device);
    begin_object(writer, key);
    write_device_members(writer, device);
    write_count(writer, "queued", occupancy.queued);
    write_count(writer, "running", occupancy.running);
    begin_array(writer, "resident");
    for (size_t i = 0; i < list->count; i++) {
        write_resident_items(writer, device, list->graphs[i]);
    }
    end_array(writer);
    end_object(writer);
}

bool list_devices(Call *call) {
    Service *service = call->service;
    const Engine *engine = service->engine;
    CLEANUP(graph_list_free) GraphList list = {0};
    if (!catalog_list(service->catalog, call->prefix, &list, call_error(call))) {
        return false;
    }
    Writer writer = call_reply_json(call, 200);
    write_string(&writer, "memory", service->config->unified_memory ? "unified" : "device");
    write_integer(&writer, "threads", engine->threads);
    begin_array(&writer, "devices");
    for (int i = 0; i < engine->device_count; i++) {
        write_device(&writer, NULL, service, &engine->devices[i], &list);
    }
    end_array(&writer);
    write_device(&writer, "host", service, &engine->host, &list);
    end_document(&writer);
    return true;
}

typedef struct {
    PrefetchRequest parsed;
    Graph *graph;
    History *history;
    Outcome outcome;
} PrefetchTask;

static void perform_prefetch(Task *task, Run *run) {
    PrefetchTask *move = task->context;
    const PrefetchRequest *parsed = &move->parsed;
    bool done = graph_prefetch(run, move->graph, parsed->components, parsed->hold, &move->outcome);
    /* So that a job in another type, or transposed, plans at once. */
    if (done && (parsed->components & PREFETCH_PLAN) && parsed->hold != HOLD_OFF) {
        history_ask_for_plans(move->history, move->graph);
    }
}

static Device *device_at(Engine *engine, int64_t position, Error *error) {
    if (position == NOT_GIVEN) {
        position = engine->device_count > 0 ? 0 : HOST_POSITION;
    }
    if (position >= engine->device_count) {
        fail(error, STATUS_NO_DEVICE,
             "`device` is %" PRId64 ", and this daemon has %d devices; see /v1/devices", position,
             engine->device_count);
        return NULL;
    }
    return position == HOST_POSITION ? &engine->host : &engine->devices[position];
}

static void reply_with_move(Call *call, const PrefetchTask *move, const Device *device,
                            double total_ms) {
    Writer writer = call_reply_json(call, 200);
    write_string(&writer, "name", move->graph->name);
    write_integer(&writer, "version", move->graph->version);
    write_position(&writer, "device", device);
    write_prefetched(&writer, &move->outcome);
    begin_object(&writer, "timing_ms");
    write_measure(&writer, "prefetch", move->outcome.prefetch_ms);
    write_measure(&writer, "plan", move->outcome.plan_ms);
    write_measure(&writer, "total", total_ms);
    end_object(&writer);
    begin_array(&writer, "resident");
    write_resident_items(&writer, device, move->graph);
    end_array(&writer);
    end_document(&writer);
}

bool prefetch_graph(Call *call) {
    Service *service = call->service;
    PrefetchTask move = {0};
    if (!read_prefetch_request(&call->request, &move.parsed) ||
        (move.parsed.hold != HOLD_UNCHANGED && !require_writer(call, "`pin` or unpin"))) {
        return false;
    }
    SCOPED_GRAPH *graph =
        catalog_get(service->catalog, call->name, call->route->kind, call_error(call));
    Device *device = device_at(service->engine, move.parsed.device, call_error(call));
    if (!graph || !device) {
        return false;
    }
    move.graph = graph;
    move.history = workers_history(service->workers);
    Task task = {.device = device,
                 .is_long = graph_bytes(graph) > MAX_SHORT_PREFETCH_BYTES,
                 .team = call->tenant->team,
                 .control = &call->control,
                 .context = &move,
                 .perform = perform_prefetch};
    double start_ms = clock_ms();
    if (!workers_perform(service->workers, &task, call_error(call))) {
        return false;
    }
    reply_with_move(call, &move, device, clock_ms() - start_ms);
    return true;
}
