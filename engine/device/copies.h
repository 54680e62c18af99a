/* A buffer's insides. For this folder. */
#pragma once

#include "engine/device/recipe.h"
#include "engine/device/residency.h"

/* A shared buffer on one device. Guarded by the engine's lock; `data` is also read atomically. */
typedef struct {
    Resident resident; /* First, so that eviction can find the copy from it. */
    Buffer *buffer;
    void *data;
    bool moving;            /* On its way in or out. */
    uint64_t prefetched_by; /* The serial of the last run to bring it. Atomic. */
    int keepers;            /* See kept.h. */
} Copy;

struct Buffer {
    Engine *engine;
    int references;
    uint64_t bytes;
    Stream *private_stream; /* NULL once shared. */
    void *host;             /* Set once, atomically, and never evicted. */
    bool host_loading;
    bool is_unified; /* `host` is managed memory, and a GPU's copy has the same address. */
    Recipe *recipe;  /* Or NULL. */
    int part;
    bool was_kept; /* Atomic. The two that follow are guarded by the engine's lock. */
    bool is_left;  /* To its keepers, by its last reference. */
    int host_keepers;
    Copy copies[MAX_DEVICES];
};

/* With no memory yet. */
Buffer *buffer_new(Run *run, uint64_t count, size_t size);

/* The table may still list a buffer whose last reference has just gone. */
bool buffer_retain_if_alive(Buffer *buffer);

/* For a buffer whose last reference has gone. If it returns true, its keepers will free it. */
bool buffer_leave_to_keepers(Buffer *buffer);

/* Has a deferred buffer's recipe make its bytes on the stream's device. They have arrived when it
 * returns. NULL with no error if they must come from the host instead. */
void *buffer_make(Run *run, Buffer *buffer, Stream *stream);

/* Both keep the device's budget. */
void *device_allocate(Run *run, StreamRole role, uint64_t bytes);
void device_free(Device *device, Stream *stream, void *data, uint64_t bytes);

/* Makes a copy that has arrived evictable, as the device's newest. Needs the engine's lock. */
void copy_list(Buffer *buffer, Device *device);

/* Whether the device reads the buffer through its managed address. A CPU rank never does. */
bool copy_is_unified(const Buffer *buffer, const Device *device);

/* Charges the budget and returns the address, or NULL. */
void *unified_prefetch(Run *run, Buffer *buffer);

/* For a Resident. */
bool unified_is_needed_elsewhere(const Resident *resident);
bool unified_evict(Run *run, Resident *resident);

/* Frees the host's pages and every GPU's. Only the host's budget is refunded. */
void unified_free(Buffer *buffer);
