/* The daemon's parts, and the order in which they start and stop. */
#pragma once

#include "daemon/catalog/catalog.h"
#include "daemon/cluster/cluster.h"
#include "daemon/process/config.h"
#include "daemon/process/log.h"
#include "daemon/service/access.h"
#include "daemon/service/jobs.h"
#include "daemon/work/io_threads.h"
#include "daemon/work/workers.h"

typedef struct Service {
    const Config *config;
    const Log *log;
    Tenant operators; /* The teams follow it. */
    Access access;
    char *import_root; /* --import-dir with its links resolved, or NULL. */
    Engine *engine;
    Catalog *catalog;
    Workers *workers;
    Warmups warmups;
    IoThreads io_threads;
    Jobs *jobs;
    Reclaimer *reclaimer;

    /* Read and written atomically. */
    bool is_draining;
    bool has_refused_memory; /* Since the server last looked. */
    uint64_t connections;
} Service;

/* Close the service whether or not it opened. No work may be left by then. */
bool service_open(Service *service, const Config *config, const ClusterTask *const *tasks,
                  const Log *log, Error *error);
void service_close(Service *service);

/* access_reload, and then the teams' new prefixes and limits. */
bool service_reload_access(Service *service, Error *error);

/* Forgets the results and the receipts that are too old. Call it often. */
void service_trim(Service *service);

/* The first device with a fault that only a restart cures, or NULL. */
const Device *service_poisoned_device(const Service *service);

/* Fails once the daemon has stopped admitting work. */
bool service_check_ready(const Service *service, Error *error);
