#include "engine/device/pinned.h"

#include "engine/base/integer.h"
#include "engine/device/driver.h"
#include "engine/device/residency.h"

enum {
    LEAST_BYTES = 256 << 10, /* Staging fewer costs next to nothing. */
    MOST_BYTES = 128 << 20,  /* Pinning more would hold up the thread that asks. */
    MOST_IDLE_BYTES = 4 * MOST_BYTES,
    LEAD_BYTES = 256,
};

/* It lies in the block's own first bytes. */
typedef struct PinnedBlock {
    Resident resident; /* First, so that eviction can find the block from it. */
    struct PinnedBlock *next_idle;
    Device *device;
    uint64_t bytes;
} PinnedBlock;

_Static_assert(sizeof(PinnedBlock) + 64 <= LEAD_BYTES, "a block's lead is too short");

bool pinning_pays(const Device *device, uint64_t bytes) {
    return device->driver->allocate_pinned && bytes >= LEAST_BYTES && bytes <= MOST_BYTES;
}

static void destroy(PinnedBlock *block) {
    Device *device = block->device;
    residency_refund(&device->engine->host, block->bytes);
    device->driver->free_pinned(device, block);
}

/* Needs the engine's lock. */
static PinnedBlock *unlink_idle(PinnedBlock **link) {
    PinnedBlock *block = *link;
    *link = block->next_idle;
    block->next_idle = NULL;
    residency_unlist(&block->resident);
    return block;
}

static bool evict_block(Run *run, Resident *resident) {
    PinnedBlock **link = &run->engine->idle_blocks;
    while (&(*link)->resident != resident) {
        link = &(*link)->next_idle;
    }
    PinnedBlock *block = unlink_idle(link);
    pthread_mutex_unlock(&run->engine->lock);
    destroy(block);
    return true;
}

static PinnedBlock *take_idle(Engine *engine, uint64_t bytes) {
    pthread_mutex_lock(&engine->lock);
    PinnedBlock **link = &engine->idle_blocks;
    while (*link && ((*link)->bytes < bytes || (*link)->bytes > 2 * bytes)) {
        link = &(*link)->next_idle;
    }
    PinnedBlock *block = *link ? unlink_idle(link) : NULL;
    pthread_mutex_unlock(&engine->lock);
    return block;
}

static PinnedBlock *create(Run *run, Device *device, uint64_t bytes) {
    Device *host = &run->engine->host;
    if (!residency_reserve(run, host, bytes)) {
        return NULL;
    }
    PinnedBlock *block = device->driver->allocate_pinned(device, bytes, &run->error);
    if (!block) {
        residency_refund(host, bytes);
        return NULL;
    }
    *block = (PinnedBlock){.resident.evict = evict_block, .device = device, .bytes = bytes};
    return block;
}

void *pinned_take(Run *run, Device *device, uint64_t bytes) {
    PinnedBlock *block = take_idle(run->engine, LEAD_BYTES + bytes);
    block = block ? block : create(run, device, LEAD_BYTES + bytes);
    return block ? (char *)block + LEAD_BYTES : NULL;
}

/* Frees the idle blocks that come after the newest `kept_bytes`. */
static void trim_idle(Engine *engine, uint64_t kept_bytes) {
    for (;;) {
        pthread_mutex_lock(&engine->lock);
        PinnedBlock **link = &engine->idle_blocks;
        for (uint64_t room = kept_bytes; *link && (*link)->bytes <= room;) {
            room -= (*link)->bytes;
            link = &(*link)->next_idle;
        }
        PinnedBlock *surplus = *link ? unlink_idle(link) : NULL;
        pthread_mutex_unlock(&engine->lock);
        if (!surplus) {
            return;
        }
        destroy(surplus);
    }
}

void pinned_give_back(void *memory) {
    PinnedBlock *block = (PinnedBlock *)((char *)memory - LEAD_BYTES);
    Engine *engine = block->device->engine;
    pthread_mutex_lock(&engine->lock);
    block->next_idle = engine->idle_blocks;
    engine->idle_blocks = block;
    residency_touch(&engine->host, &block->resident);
    pthread_mutex_unlock(&engine->lock);
    trim_idle(engine, MOST_IDLE_BYTES);
}

void pinned_drop_idle(Engine *engine) {
    trim_idle(engine, 0);
}
