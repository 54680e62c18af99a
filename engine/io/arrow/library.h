/* Loads the Arrow module when it is first needed. */
#pragma once

#include "engine/device/run.h"
#include "engine/io/arrow/module.h"

/* "Parquet" or "Arrow". */
const char *container_name(ArrowContainer container);

/* NULL, with an error that names the container, if the module is not installed. */
const ArrowModule *arrow_module(ArrowContainer container, Error *error);

/* Whom the module works for, and on what. */
typedef struct {
    Run *run;
    ArrowContainer container;
    const char *path; /* Of one part among several, or NULL. */
    bool is_writing;
} ArrowClient;

/* Charges the host's budget, and fails the client's run. The client must outlast it. */
ArrowHost arrow_host(ArrowClient *client);

/* Fails the run for a file that is not whole. */
bool arrow_refuse_damage(const ArrowClient *client, const char *reason);
