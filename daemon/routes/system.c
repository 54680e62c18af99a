/* The probes, the metrics and the built-in files. */
#include <inttypes.h>

#include "daemon/process/assets.h"
#include "daemon/process/log_queue.h"
#include "daemon/routes/routes.h"

static bool reply_with_status(Call *call, const char *status) {
    Writer writer = call_reply_json(call, 200);
    write_string(&writer, "status", status);
    write_string(&writer, "version", SPARSED_VERSION);
    end_document(&writer);
    return true;
}

bool report_health(Call *call) {
    return reply_with_status(call, "ok");
}

static bool report_if_writable(Call *call) {
    return catalog_check_writable(call->service->catalog, call_error(call)) &&
           reply_with_status(call, "ready");
}

bool report_readiness(Call *call) {
    if (!service_check_ready(call->service, call_error(call))) {
        return false;
    }
    if (!call->service->config->data_dir) {
        return reply_with_status(call, "ready");
    }
    call->continuation = report_if_writable;
    return true;
}

static bool reply_with_asset(Call *call, const char *name, const char *media_type) {
    for (const Asset *asset = ASSETS; asset->name; asset++) {
        if (strcmp(asset->name, name) == 0) {
            call->reply = (Reply){.status = 200,
                                  .media_type = media_type,
                                  .borrowed = asset->bytes,
                                  .borrowed_length = asset->length};
            return true;
        }
    }
    return fail(call_error(call), STATUS_NOT_FOUND, "this build has no %s", name);
}

bool serve_contract(Call *call) {
    return reply_with_asset(call, "openapi.json", "application/json");
}

bool serve_console(Call *call) {
    static const char *const MEDIA_TYPES[][2] = {{".html", "text/html; charset=utf-8"},
                                                 {".css", "text/css; charset=utf-8"},
                                                 {".js", "text/javascript; charset=utf-8"},
                                                 {".svg", "image/svg+xml"}};
    const char *name = call->name[0] ? call->name : "index.html";
    const char *suffix = strrchr(name, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(MEDIA_TYPES); i++) {
        if (strcmp(suffix, MEDIA_TYPES[i][0]) == 0) {
            return reply_with_asset(call, name, MEDIA_TYPES[i][1]);
        }
    }
    return fail(call_error(call), STATUS_NOT_FOUND, "the console has no file %s", name);
}

static void add_gauge(Text *text, const char *name, uint64_t value, const char *help) {
    metrics_describe(text, name, "gauge", help);
    text_format(text, "sparsed_%s %" PRIu64 "\n", name, value);
}

static const struct {
    const char *name;
    const char *type;
    const char *help;
} DEVICE_FAMILIES[] = {
    {"queue_depth", "gauge", "Tasks that wait for a worker."},
    {"running_tasks", "gauge", "Tasks that hold a worker."},
    {"memory_budget_bytes", "gauge", "The most memory that the daemon will take."},
    {"resident_bytes", "gauge", "Memory held by graphs, plans, results and running work."},
    {"prefetched_bytes_total", "counter", "Bytes copied to the device."},
    {"evictions_total", "counter", "Components and plans dropped to make room."},
};

enum { DEVICE_FAMILY_COUNT = COUNT_OF(DEVICE_FAMILIES) };

static uint64_t device_sample(Service *service, const Device *device, int family) {
    Occupancy occupancy = workers_occupancy(service->workers, device);
    uint64_t samples[DEVICE_FAMILY_COUNT] = {
        occupancy.queued,
        occupancy.running,
        device->budget,
        __atomic_load_n(&device->used, __ATOMIC_RELAXED),
        __atomic_load_n(&device->prefetched_bytes, __ATOMIC_RELAXED),
        __atomic_load_n(&device->evictions, __ATOMIC_RELAXED),
    };
    return samples[family];
}

static void add_device_families(Text *text, Service *service) {
    const Engine *engine = service->engine;
    for (int family = 0; family < DEVICE_FAMILY_COUNT; family++) {
        const char *name = DEVICE_FAMILIES[family].name;
        metrics_describe(text, name, DEVICE_FAMILIES[family].type, DEVICE_FAMILIES[family].help);
        text_format(text, "sparsed_%s{device=\"host\"} %" PRIu64 "\n", name,
                    device_sample(service, &engine->host, family));
        for (int i = 0; i < engine->device_count; i++) {
            text_format(text, "sparsed_%s{device=\"%d\"} %" PRIu64 "\n", name, i,
                        device_sample(service, &engine->devices[i], family));
        }
    }
}

bool report_metrics(Call *call) {
    Service *service = call->service;
    CLEANUP(graph_list_free) GraphList list = {0};
    if (!catalog_list(service->catalog, &list, call_error(call))) {
        return false;
    }
    uint64_t vectors = 0;
    for (size_t i = 0; i < list.count; i++) {
        vectors += graph_is_vector(list.graphs[i]);
    }
    JobTally tally = jobs_tally(service->jobs);
    DiskUse disk = catalog_disk_use(service->catalog);

    call->reply.status = 200;
    call->reply.media_type = "text/plain; version=0.0.4; charset=utf-8";
    Text *text = &call->reply.body;
    metrics_describe(text, "build_info", "gauge", "The daemon's version.");
    text_add(text, "sparsed_build_info{version=\"" SPARSED_VERSION "\"} 1\n");
    add_gauge(text, "graphs", list.count - vectors, "Named graphs.");
    add_gauge(text, "vectors", vectors, "Named vectors.");
    add_gauge(text, "unfinished_jobs", tally.unfinished, "Jobs that are queued or running.");
    add_gauge(text, "kept_results", tally.kept, "Finished jobs that are still kept.");
    add_gauge(text, "kept_result_bytes", tally.kept_bytes, "Memory that their results take.");
    add_gauge(text, "connections", __atomic_load_n(&service->connections, __ATOMIC_RELAXED),
              "Open connections.");
    add_gauge(text, "disk_bytes", disk.bytes, "Size of the graphs and vectors on disk.");
    add_gauge(
        text, "unread_files", disk.unread_files,
        "Files in the data directory that could not be loaded at start, or were in damaged/.");
    metrics_describe(text, "log_lines_dropped_total", "counter",
                     "Lines lost while standard error was not being read.");
    text_format(text, "sparsed_log_lines_dropped_total %" PRIu64 "\n", log_queue_dropped());
    add_device_families(text, service);
    metrics_write(&service->metrics, text);
    return true;
}
