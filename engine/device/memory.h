/* Host memory, counted against the host's budget. Any thread working for the run may call these.
 * They check the size product, and fail with STATUS_NO_MEMORY. A count of zero is valid. */
#pragma once

#include "engine/base/portable.h"
#include "engine/device/run.h"

void *memory_allocate(Run *run, uint64_t count, size_t size);
void *memory_zeroed(Run *run, uint64_t count, size_t size);

/* Like realloc: `memory` may be NULL, and stays valid on failure. */
void *memory_resize(Run *run, void *memory, uint64_t count, size_t size);

/* For bytes on their way to or from a device: pinned, where that pays. It cannot be resized. */
void *memory_for_transfers(Run *run, Device *device, uint64_t bytes);

/* The same of any size, always pinned, for a device that pins memory. */
bool device_pins_memory(const Device *device);
void *memory_pinned(Run *run, Device *device, uint64_t bytes);

bool memory_is_pinned(const void *memory);

/* Takes NULL. Needs no run, so memory may outlive the run that allocated it. */
void memory_free(void *memory);

static inline void memory_cleanup(void *variable) {
    memory_free(*(void **)variable);
}

/* SCOPED_MEMORY uint32_t *counts = memory_zeroed(run, n, sizeof *counts); */
#define SCOPED_MEMORY CLEANUP(memory_cleanup)
