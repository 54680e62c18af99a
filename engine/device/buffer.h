/* A buffer is a reference-counted array of bytes: a matrix component, part of a plan, or scratch.
 *
 * It starts private: it lives on its run's device, may be written, and must be released before
 * the run ends. Sharing it makes it immutable and hands it to the residency table, after which
 * any run on any device may read it. */
#pragma once

#include "engine/base/portable.h"
#include "engine/device/run.h"

typedef struct Buffer Buffer;

/* Uninitialised, on the run's device. */
Buffer *buffer_create(Run *run, uint64_t count, size_t size);

/* On the run's device, with a copy of host memory. */
Buffer *buffer_from_host(Run *run, const void *source, uint64_t count, size_t size);

/* Takes over memory from memory_allocate, also when it fails. For runs on the host. */
Buffer *buffer_adopt(Run *run, void *memory, uint64_t count, size_t size);

/* Both take NULL. */
Buffer *buffer_retain(Buffer *buffer);
void buffer_release(Buffer *buffer);

uint64_t buffer_bytes(const Buffer *buffer);

/* A private buffer's address on its device. */
void *buffer_data(Buffer *buffer);

/* The address on the run's device, valid until a private buffer is released. A shared buffer is
 * prefetched if it is missing there, and pinned until its PinScope closes or the run ends. */
const void *buffer_read(Run *run, Buffer *buffer);

/* The caller has waited for the stream. The buffer is pinned as by buffer_read. */
bool buffer_share(Run *run, Buffer *buffer);

/* The host copy of a shared buffer, or NULL if it has none yet. It lasts as long as the buffer. */
const void *buffer_host_data(const Buffer *buffer);

bool buffer_is_resident(const Buffer *buffer, const Device *device);

/* Whether this run had to prefetch the buffer. */
bool buffer_was_prefetched(const Run *run, const Buffer *buffer);

/* Exempts a shared buffer's copy on the run's device from eviction, or ends the exemption. */
void buffer_hold(Run *run, Buffer *buffer, bool held);
/* The same, for a caller that has the engine's lock. The device is not the host. */
void buffer_set_held(Buffer *buffer, Device *device, bool held);
bool buffer_is_held(const Buffer *buffer, const Device *device);

/* Copies from an address on the run's device to host memory, after all queued work. */
bool copy_to_host(Run *run, void *destination, const void *source, uint64_t bytes);

/* A copy in new host memory, for memory_free. */
void *buffer_copy_out(Run *run, Buffer *buffer);

static inline void buffer_cleanup(Buffer **variable) {
    buffer_release(*variable);
}

#define SCOPED_BUFFER CLEANUP(buffer_cleanup) Buffer
