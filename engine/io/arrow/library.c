#include "engine/io/arrow/library.h"

#include "engine/base/module.h"
#include "engine/device/memory.h"

/* Set once. */
static const ArrowModule *module;
static char why_absent[256];

static void load_module(void) {
    module = module_load("arrow", SYMBOL_NAME(ARROW_MODULE_SYMBOL), why_absent, sizeof why_absent);
}

const char *container_name(ArrowContainer container) {
    return container == CONTAINER_PARQUET ? "Parquet" : "Arrow";
}

const ArrowModule *arrow_module(ArrowContainer container, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_module);
    if (!module) {
        fail(error, STATUS_NO_MODULE,
             "%s needs the Arrow module, which this daemon lacks; use CSV, or build the module "
             "with `make arrow-module` and restart the daemon (%s)",
             container_name(container), why_absent);
    }
    return module;
}

bool arrow_refuse_damage(const ArrowClient *client, const char *reason) {
    const char *path = client->path;
    return fail(&client->run->error, STATUS_BAD_FILE,
                "%.150s%sthe %s file is damaged or cut off: %.250s", path ? path : "",
                path ? ": " : "", container_name(client->container), reason);
}

static void *allocate(void *context, uint64_t bytes) {
    const ArrowClient *client = context;
    return memory_allocate(client->run, bytes, 1);
}

static void complain(void *context, ArrowFault fault, const char *reason) {
    const ArrowClient *client = context;
    Error *error = &client->run->error;
    const char *name = container_name(client->container);
    if (fault == ARROW_OUT_OF_MEMORY) {
        fail(error, STATUS_NO_MEMORY, "the system has no room for the %s file%s%.250s", name,
             reason[0] ? ": " : "", reason);
    } else if (client->is_writing) {
        fail(error, STATUS_INTERNAL, "the %s file cannot be written: %.250s", name, reason);
    } else if (fault == ARROW_NOT_IMPLEMENTED) {
        fail(error, STATUS_BAD_FILE,
             "the %s file has something that Arrow's library cannot read: %.250s; cast such a "
             "column, or leave it out of the file",
             name, reason);
    } else {
        arrow_refuse_damage(client, reason);
    }
}

ArrowHost arrow_host(ArrowClient *client) {
    return (ArrowHost){client, allocate, memory_free, complain};
}
