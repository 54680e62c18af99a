/* /metrics. A team gets its own figures, and none of the node's. */
#include <inttypes.h>

#include "daemon/process/log_queue.h"
#include "daemon/routes/routes.h"
#include "engine/schedule/kernels.h"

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

static void add_counter(Text *text, const char *name, uint64_t value, const char *help) {
    metrics_describe(text, name, "counter", help);
    text_format(text, "sparsed_%s %" PRIu64 "\n", name, value);
}

static void add_compiler_families(Text *text, const Compiler *compiler) {
    CompilerCounts counts = compiler ? compiler->count() : (CompilerCounts){0};
    add_counter(text, "kernels_compiled_total", counts.compiled, "GPU kernels made at run time.");
    add_counter(text, "kernel_failures_total", counts.failed,
                "Those that did not compile or load.");
    metrics_describe(text, "compile_seconds_total", "counter", "Time that all of those took.");
    text_format(text, "sparsed_compile_seconds_total %.3f\n", counts.compiling_ms / 1e3);
    add_gauge(text, "waiting_compiles", counts.waiting, "Kernels that wait to be compiled.");
    add_gauge(text, "cached_kernels", counts.cached, "Run-time kernels that are kept.");
}

static void add_node_families(Text *text, Service *service) {
    DiskUse disk = catalog_disk_use(service->catalog);
    add_gauge(text, "connections", __atomic_load_n(&service->connections, __ATOMIC_RELAXED),
              "Open connections.");
    add_gauge(text, "disk_bytes", disk.bytes, "Size of the graphs and vectors on disk.");
    add_gauge(text, "change_log_bytes", disk.log_bytes,
              "The part of that which is logs of changes.");
    add_counter(text, "folds_total", disk.folds, "Files rewritten to fold their logs in.");
    add_counter(text, "fold_failures_total", disk.fold_failures,
                "Folds that failed, and left the log as it was.");
    add_gauge(
        text, "unread_files", disk.unread_files,
        "Files in the data directory that could not be loaded at start, or were in damaged/.");
    add_counter(text, "log_lines_dropped_total", log_queue_dropped(),
                "Lines lost while standard error was not being read.");
    add_compiler_families(text, engine_compiler(service->engine));
    add_device_families(text, service);
}

static const struct {
    const char *name;
    const char *help;
} TEAM_FAMILIES[] = {
    {"team_stored_bytes", "What a team's graphs and vectors count for."},
    {"team_kept_result_bytes", "Memory that its kept results take."},
    {"team_max_bytes", "The most that those two may add up to."},
    {"team_unfinished_jobs", "Its jobs that are queued or running."},
    {"team_max_jobs", "The most of those that it may have."},
};

enum { TEAM_FAMILY_COUNT = COUNT_OF(TEAM_FAMILIES) };

static uint64_t team_sample(Service *service, const Tenant *tenant, int family) {
    JobTally tally = jobs_tally(service->jobs, tenant);
    uint64_t samples[TEAM_FAMILY_COUNT] = {
        __atomic_load_n(&tenant->quota.stored_bytes, __ATOMIC_RELAXED),
        tally.kept_bytes,
        quota_limit(&tenant->quota),
        tally.unfinished,
        __atomic_load_n(&tenant->max_jobs, __ATOMIC_RELAXED),
    };
    return samples[family];
}

static void add_team_families(Text *text, Service *service, const Tenant *viewer) {
    for (int family = 0; family < TEAM_FAMILY_COUNT; family++) {
        const char *name = TEAM_FAMILIES[family].name;
        metrics_describe(text, name, "gauge", TEAM_FAMILIES[family].help);
        for (Tenant *tenant = tenant_next(&service->operators); tenant;
             tenant = tenant_next(tenant)) {
            bool is_shown = !tenant->is_retired && tenant_sees(viewer, tenant);
            uint64_t sample = is_shown ? team_sample(service, tenant, family) : NO_QUOTA;
            if (sample != NO_QUOTA) {
                text_format(text, "sparsed_%s{team=\"%s\"} %" PRIu64 "\n", name, tenant->team,
                            sample);
            }
        }
    }
}

static void add_recorded_families(Text *text, Service *service, const Tenant *viewer) {
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        metrics_begin_family(text, metric);
        for (Tenant *tenant = &service->operators; tenant; tenant = tenant_next(tenant)) {
            if (tenant_sees(viewer, tenant)) {
                metrics_write_samples(&tenant->metrics, text, metric);
            }
        }
    }
}

bool report_metrics(Call *call) {
    Service *service = call->service;
    CLEANUP(graph_list_free) GraphList list = {0};
    if (!catalog_list(service->catalog, call->prefix, &list, call_error(call))) {
        return false;
    }
    uint64_t named[KIND_ANY] = {0};
    for (size_t i = 0; i < list.count; i++) {
        named[kind_of(list.graphs[i])]++;
    }
    JobTally tally = jobs_tally(service->jobs, call->tenant);

    call->reply.status = 200;
    call->reply.media_type = "text/plain; version=0.0.4; charset=utf-8";
    Text *text = &call->reply.body;
    metrics_describe(text, "build_info", "gauge", "The daemon's version.");
    text_add(text, "sparsed_build_info{version=\"" SPARSED_VERSION "\"} 1\n");
    add_gauge(text, "graphs", named[KIND_GRAPH], "Named graphs.");
    add_gauge(text, "vectors", named[KIND_VECTOR], "Named vectors.");
    add_gauge(text, "tables", named[KIND_TABLE], "Named tables.");
    add_gauge(text, "unfinished_jobs", tally.unfinished, "Jobs that are queued or running.");
    add_gauge(text, "kept_results", tally.kept, "Finished jobs that are still kept.");
    add_gauge(text, "kept_result_bytes", tally.kept_bytes, "Memory that their results take.");
    if (!call->tenant->team) {
        add_node_families(text, service);
    }
    if (service->config->teams_file) {
        add_team_families(text, service, call->tenant);
    }
    add_recorded_families(text, service, call->tenant);
    return true;
}
