#include "daemon/service/service.h"

#include <stdlib.h>

#include "daemon/catalog/import.h"
#include "daemon/cluster/lifetime.h"
#include "daemon/cluster/nodes.h"
#include "daemon/work/calibrate.h"
#include "engine/base/clock.h"
#include "engine/device/heap.h"
#include "engine/device/unified.h"

static bool open_workers(Service *service, Error *error) {
    Engine *engine = service->engine;
    io_threads_init(&service->io_threads, engine->host.budget);
    heap_suit_budget(engine->host.budget);
    service->workers = workers_open(engine, service->config->max_queue, error);
    service->warmups =
        (Warmups){.workers = service->workers, .most_ms = service->config->max_timeout * 1e3};
    double start_ms = clock_ms();
    if (!service->workers || !calibrate(engine, service->workers, error)) {
        return false;
    }
    if (engine->device_count > 0) {
        log_notice(service->log, "measured the scheduler's rates in %.0f ms",
                   clock_ms() - start_ms);
    }
    return true;
}

static bool reclaim_memory(void *context) {
    Service *service = context;
    if (jobs_reclaim(service->jobs)) {
        return true;
    }
    __atomic_store_n(&service->has_refused_memory, true, __ATOMIC_RELAXED);
    return false;
}

static bool open_jobs(Service *service, Error *error) {
    return (service->jobs = jobs_create(service, error)) &&
           ((service->reclaimer = reclaimer_create(service->engine, reclaim_memory, service)) ||
            fail(error, STATUS_NO_MEMORY, "the system refused memory for the table of jobs"));
}

static void apply_teams(Service *service) {
    for (Tenant *tenant = tenant_next(&service->operators); tenant; tenant = tenant_next(tenant)) {
        tenant->is_retired = true;
    }
    const TeamsFile *teams = &service->access.teams;
    for (size_t i = 0; i < teams->count; i++) {
        const TeamEntry *team = &teams->entries[i];
        Quota *quota = &team->tenant->quota;
        if (!quota->make_room) {
            quota->make_room = jobs_make_room;
            quota->context = service->jobs;
        }
        catalog_track_quota(service->catalog, quota, team->prefix);
        __atomic_store_n(&quota->max_bytes, team->max_bytes, __ATOMIC_RELAXED);
        __atomic_store_n(&team->tenant->max_jobs, team->max_jobs, __ATOMIC_RELAXED);
        team->tenant->is_retired = false;
    }
}

bool service_reload_access(Service *service, Error *error) {
    bool is_reloaded = access_reload(&service->access, error);
    apply_teams(service);
    return is_reloaded;
}

bool service_open(Service *service, const Config *config, const ClusterTask *const *tasks,
                  const Log *log, Error *error) {
    *service = (Service){.config = config, .log = log};
    tenants_init(&service->operators);
    bool is_open =
        access_open(&service->access, config, &service->operators, error) &&
        (!config->import_dir || (service->import_root = import_root(config->import_dir, error))) &&
        (service->engine = node_open_engine(config, cluster_neighbours(), log, error)) &&
        open_workers(service, error) &&
        (!config->unified_memory || engine_use_unified_memory(service->engine, error)) &&
        cluster_open(service->engine, tasks, error) &&
        (service->catalog = catalog_open(service->engine, config, log, error)) &&
        open_jobs(service, error);
    if (is_open) {
        workers_set_deviceless_follower(service->workers,
                                        cluster_deviceless_follower(service->engine));
        apply_teams(service);
    }
    return is_open;
}

void service_close(Service *service) {
    catalog_stop(service->catalog);
    workers_stop(service->workers);
    reclaimer_destroy(service->reclaimer);
    jobs_destroy(service->jobs);
    catalog_close(service->catalog);
    cluster_close();
    tenants_destroy(&service->operators);
    workers_close(service->workers);
    engine_destroy(service->engine);
    free(service->import_root);
    access_close(&service->access);
}

static bool is_job_kept(void *context, const char *id) {
    Service *service = context;
    Error ignored = {0};
    JobRecord *job = jobs_find(service->jobs, &service->operators, id, &ignored);
    job_release(job);
    return job != NULL;
}

void service_trim(Service *service) {
    jobs_expire(service->jobs);
    double before_ms = clock_ms() - service->config->max_result_age * 1e3;
    for (Tenant *tenant = &service->operators; tenant; tenant = tenant_next(tenant)) {
        receipts_expire(&tenant->receipts, before_ms, is_job_kept, service);
    }
}

const Device *service_poisoned_device(const Service *service) {
    for (int i = 0; i < service->engine->device_count; i++) {
        if (__atomic_load_n(&service->engine->devices[i].poisoned, __ATOMIC_RELAXED)) {
            return &service->engine->devices[i];
        }
    }
    return NULL;
}

bool service_check_ready(const Service *service, Error *error) {
    const Device *poisoned = service_poisoned_device(service);
    if (poisoned) {
        return fail(error, STATUS_SHUTTING_DOWN,
                    "device %d has a fault that only a restart cures; try again after it",
                    poisoned->position);
    }
    if (!cluster_check(error)) {
        return false;
    }
    return !__atomic_load_n(&service->is_draining, __ATOMIC_RELAXED) ||
           fail(error, STATUS_SHUTTING_DOWN,
                "the daemon is finishing its work and admits no more; try again after its restart");
}
