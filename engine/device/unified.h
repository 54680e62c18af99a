/* `--memory unified`: the components of stored graphs and vectors are managed memory, with one
 * address on the host and on every GPU. Plans, scratch and results belong to one device, and stay
 * ordinary memory. The table, the budgets and the kernels are those of device mode. */
#pragma once

#include "engine/device/buffer.h"

/* A back end's managed memory. Each call has finished when it returns. */
struct UnifiedMemory {
    bool (*check_device)(Device *device, Error *error);
    /* A read-only copy of `source`, with its pages on the host. */
    void *(*create)(Device *device, const void *source, uint64_t bytes, Error *error);
    /* Adds a copy of the pages on the stream's device. */
    bool (*prefetch)(Stream *stream, const void *memory, uint64_t bytes, Error *error);
    /* Drops the copies on all GPUs, which is the least that can be dropped. */
    bool (*evict)(Device *device, const void *memory, uint64_t bytes, Error *error);
    void (*free)(Device *device, void *memory);
};

/* Until this has succeeded, no managed memory is ever allocated. Call it before any graph exists.
 * Fails unless there is a GPU and every GPU is fit for it. */
bool engine_use_unified_memory(Engine *engine, Error *error);

/* In unified mode, replaces the buffer with a managed one of the same contents. Takes a NULL one.
 * For runs on the host. */
bool buffer_unify(Run *run, Buffer **buffer);
