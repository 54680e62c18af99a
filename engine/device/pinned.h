/* Page-locked host memory. Pinning costs more than several copies, so a block that is given back
 * waits for the next transfer. Idle blocks count against the host's budget, and can be evicted.
 * For memory.c, whose functions everything else uses. */
#pragma once

#include "engine/device/run.h"

bool pinning_pays(const Device *device, uint64_t bytes);

/* The caller may also use the 64 bytes before the address. */
void *pinned_take(Run *run, Device *device, uint64_t bytes);
void pinned_give_back(void *memory);

void pinned_drop_idle(Engine *engine);
