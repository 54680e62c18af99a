/* The engine: the host, the devices, and the streams on which they work. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "engine/base/error.h"
#include "engine/device/rates.h"

typedef struct Backend Backend;
typedef struct Driver Driver;
typedef struct Engine Engine;
typedef struct Resident Resident;

enum { HOST_POSITION = -1 };

/* A place that holds memory and computes: the host, a GPU, or a CPU rank. */
typedef struct Device {
    Engine *engine;
    const Driver *driver;
    const Backend *backend;
    void *state;  /* The driver's own. */
    int position; /* In --devices, or HOST_POSITION. */
    int ordinal;  /* The card's CUDA number. */
    char name[64];
    uint64_t budget;

    /* Counters: read and written atomically. */
    uint64_t used;
    uint64_t peak;
    uint64_t pinned_bytes;
    uint64_t prefetched_bytes;
    uint64_t evictions;
    bool poisoned; /* A fault that only a new process cures. */

    /* What can be evicted, least recently used first. Guarded by the engine's lock. */
    Resident *oldest;
    Resident *newest;
} Device;

/* A stream's two queues. Prefetches have their own, so that they pass the queued kernels. */
typedef enum { STREAM_COMPUTE, STREAM_COPY, STREAM_ROLE_COUNT } StreamRole;

/* The ordered work of one run at a time on a device. The host's streams have no state, so
 * `(Stream){.device = &engine->host}` is one. */
typedef struct Stream {
    Device *device;
    void *state;
    bool is_urgent; /* Its kernels go ahead of the other streams'. */
} Stream;

struct Engine {
    Device host;
    Stream host_stream;
    Device devices[MAX_DEVICES];
    int device_count;
    Device *unified_device; /* The GPU that allocates managed memory; NULL in device mode. */
    int threads;
    double gpu_chunk; /* Break-even work given by the operator, or 0. */
    Rates rates;
    uint64_t serials; /* Counts runs, matrices and uses of derived items, atomically. */

    /* Guards residency and the derived caches. Never held across an allocation or a copy. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct PinnedBlock *idle_blocks; /* The newest first: engine/device/pinned.h. */

    pthread_mutex_t id_sets_lock;
    void *id_sets; /* A tsearch tree of the interned sets: engine/graph/ids_intern.c. */
};

typedef struct {
    const Driver *host_driver;
    int threads;          /* 0: every core that the process may use. */
    uint64_t host_memory; /* Bytes. */
    double gpu_chunk;
} EngineConfig;

Engine *engine_create(const EngineConfig *config, Error *error);

/* Every stream must be closed, and every graph and result released. */
void engine_destroy(Engine *engine);

/* Adds the next device. `budget` is a ceiling for the card, 0 for most of what is free; a card
 * that will be added `sharers` times in all gives each that part of it. */
bool engine_add_device(Engine *engine, const Driver *driver, int ordinal, uint64_t budget,
                       int sharers, Error *error);

/* Readies this much more of a device's memory, if its budget has room, so that a job need not wait
 * for the driver. */
void device_reserve(Device *device, uint64_t bytes);

bool stream_open(Stream *stream, Device *device, bool is_urgent, Error *error);
void stream_close(Stream *stream);

static inline bool device_is_host(const Device *device) {
    return device->position == HOST_POSITION;
}

/* The host, or a CPU rank. */
static inline bool device_is_cpu(const Device *device) {
    return device->driver == device->engine->host.driver;
}
