#include "engine/device/engine.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/device/driver.h"
#include "engine/device/pinned.h"

/* The rest is left to the CUDA runtime, and to rounding in its pool. */
static const double USABLE_PART_OF_DEVICE = 0.9;

Engine *engine_create(const EngineConfig *config, Error *error) {
    Engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the engine");
        return NULL;
    }
    engine->host = (Device){
        .engine = engine,
        .driver = config->host_driver,
        .backend = config->host_driver->backend,
        .position = HOST_POSITION,
        .name = "host",
        .budget = config->host_memory ? config->host_memory : UINT64_MAX,
    };
    engine->host_stream.device = &engine->host;
    engine->threads = config->threads > 0 ? config->threads : omp_get_num_procs();
    engine->gpu_chunk = config->gpu_chunk;
    engine->rates = typical_rates(engine->threads);
    pthread_mutex_init(&engine->lock, NULL);
    pthread_mutex_init(&engine->id_sets_lock, NULL);
    pthread_cond_init(&engine->changed, NULL);
    return engine;
}

void engine_destroy(Engine *engine) {
    if (!engine) {
        return;
    }
    pinned_drop_idle(engine);
    for (int i = 0; i < engine->device_count; i++) {
        if (engine->devices[i].driver->close_device) {
            engine->devices[i].driver->close_device(&engine->devices[i]);
        }
    }
    pthread_cond_destroy(&engine->changed);
    pthread_mutex_destroy(&engine->lock);
    pthread_mutex_destroy(&engine->id_sets_lock);
    free(engine);
}

bool engine_add_device(Engine *engine, const Driver *driver, int ordinal, uint64_t budget,
                       int sharers, Error *error) {
    if (engine->device_count == MAX_DEVICES) {
        return fail(error, STATUS_INVALID, "at most %d devices can be used", MAX_DEVICES);
    }
    Device *device = &engine->devices[engine->device_count];
    *device = (Device){.engine = engine,
                       .driver = driver,
                       .backend = driver->backend,
                       .position = engine->device_count,
                       .ordinal = ordinal};
    uint64_t free_bytes = 0;
    if (!driver->open_device(device, &free_bytes, error)) {
        return false;
    }
    uint64_t usable = (uint64_t)((double)free_bytes * USABLE_PART_OF_DEVICE);
    device->budget = (budget ? min_u64(budget, usable) : usable) / max_u64(sharers, 1);
    engine->device_count++;
    return true;
}

void device_reserve(Device *device, uint64_t bytes) {
    enum { LEAST_BYTES = 1 << 20 }; /* Smaller ones seldom make the pool grow. */
    uint64_t used = __atomic_load_n(&device->used, __ATOMIC_RELAXED);
    if (device->driver->reserve && bytes >= LEAST_BYTES && used + bytes <= device->budget) {
        device->driver->reserve(device, bytes);
    }
}

bool stream_open(Stream *stream, Device *device, bool is_urgent, Error *error) {
    *stream = (Stream){.device = device, .is_urgent = is_urgent};
    return !device->driver->open_stream || device->driver->open_stream(stream, error);
}

void stream_close(Stream *stream) {
    if (stream->device && stream->device->driver->close_stream) {
        stream->device->driver->close_stream(stream);
    }
    *stream = (Stream){0};
}
