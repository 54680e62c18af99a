#include <inttypes.h>

#include "daemon/cluster/nodes.h"
#include "daemon/routes/routes.h"
#include "daemon/service/cluster_jobs.h"
#include "engine/base/clock.h"
#include "proto/reply/description.h"
#include "proto/request/graph.h"

/* Moving or planning a larger graph would hold up the short worker. */
enum { MAX_SHORT_PREFETCH_BYTES = 32 << 20 };

static void write_device(Writer *writer, const char *key, Service *service, const Device *device,
                         const GraphList *list) {
    Occupancy occupancy = workers_occupancy(service->workers, device);
    begin_object(writer, key);
    write_integer(writer, "node", LEADER);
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

/* It runs nothing but its share of what the leader's first device runs on parts. */
static void write_followers_device(Writer *writer, Service *service, int process, int position,
                                   const DeviceState *device) {
    Occupancy occupancy = {0};
    if (position == 0 && service->engine->device_count > 0) {
        occupancy = workers_occupancy(service->workers, &service->engine->devices[0]);
    }
    begin_object(writer, NULL);
    write_integer(writer, "node", process);
    write_integer(writer, "position", position);
    write_integer(writer, "ordinal", device->ordinal);
    write_string(writer, "name", device->name);
    write_string(writer, "backend", device->backend);
    write_count(writer, "budget", device->budget);
    write_count(writer, "used", device->used);
    write_count(writer, "peak", device->peak);
    write_count(writer, "prefetched_bytes", device->prefetched_bytes);
    write_count(writer, "evictions", device->evictions);
    write_count(writer, "queued", occupancy.queued_everywhere);
    write_count(writer, "running", occupancy.running_everywhere);
    begin_array(writer, "resident");
    end_array(writer);
    end_object(writer);
}

static void write_nodes(Writer *writer, const Engine *engine) {
    begin_array(writer, "nodes");
    for (int process = 0; process < cluster_size(); process++) {
        NodeState node = cluster_node(engine, process);
        begin_object(writer, NULL);
        write_integer(writer, "node", process);
        write_string(writer, "machine", node.machine);
        write_integer(writer, "pid", node.pid);
        write_integer(writer, "threads", node.threads);
        write_count(writer, "budget", node.host.budget);
        write_count(writer, "used", node.host.used);
        write_count(writer, "peak", node.host.peak);
        end_object(writer);
    }
    end_array(writer);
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
    for (int process = LEADER + 1; process < cluster_size(); process++) {
        NodeState node = cluster_node(engine, process);
        for (int i = 0; i < node.device_count; i++) {
            write_followers_device(&writer, service, process, i, &node.devices[i]);
        }
    }
    end_array(&writer);
    write_device(&writer, "host", service, &engine->host, &list);
    write_nodes(&writer, engine);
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
    bool done = (task->spans_processes ? cluster_prefetch : graph_prefetch)(
        run, move->graph, parsed->components, parsed->hold, &move->outcome);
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
    bool is_distributed = matrix_is_distributed(graph->matrix);
    if (is_distributed && device->position > 0) {
        return fail(
            call_error(call), STATUS_NO_DEVICE,
            "a distributed graph goes to the first device of each process; give `device` 0");
    }
    move.graph = graph;
    move.history = workers_history(service->workers);
    Task task = {.device = device,
                 .is_long = is_distributed || graph_bytes(graph) > MAX_SHORT_PREFETCH_BYTES,
                 .spans_processes = is_distributed,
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
