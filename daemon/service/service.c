#include "daemon/service/service.h"

#include <stdlib.h>

#include "daemon/catalog/import.h"
#include "daemon/process/node.h"
#include "daemon/work/calibrate.h"
#include "engine/base/clock.h"
#include "engine/device/unified.h"

static bool open_workers(Service *service, Error *error) {
    Engine *engine = service->engine;
    service->workers = workers_open(engine, service->config->max_queue, error);
    service->warmups.workers = service->workers;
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

bool service_open(Service *service, const Config *config, const Log *log, Error *error) {
    *service = (Service){.config = config, .log = log};
    metrics_init(&service->metrics);
    return access_open(&service->access, config, error) &&
           (!config->import_dir ||
            (service->import_root = import_root(config->import_dir, error))) &&
           (service->engine = node_open_engine(config, log, error)) &&
           open_workers(service, error) &&
           (!config->unified_memory || engine_use_unified_memory(service->engine, error)) &&
           (service->catalog = catalog_open(service->engine, config, log, error)) &&
           (service->jobs = jobs_create(service, error));
}

void service_close(Service *service) {
    workers_stop(service->workers);
    jobs_destroy(service->jobs);
    catalog_close(service->catalog);
    workers_close(service->workers);
    engine_destroy(service->engine);
    free(service->import_root);
    access_close(&service->access);
    metrics_destroy(&service->metrics);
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
    return !__atomic_load_n(&service->is_draining, __ATOMIC_RELAXED) ||
           fail(error, STATUS_SHUTTING_DOWN,
                "the daemon is finishing its work and admits no more; try again after its restart");
}
