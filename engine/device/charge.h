/* The host's budget, for memory that does not come from memory_allocate. */
#pragma once

#include "engine/base/portable.h"
#include "engine/device/engine.h"

/* A zeroed one holds nothing. One thread uses it at a time. */
typedef struct {
    Device *host;
    uint64_t bytes;
} Charge;

/* Makes the charge this many bytes. To grow it may evict, so the caller holds no lock. On failure
 * it stays as it was. */
bool charge_set(Charge *charge, Engine *engine, uint64_t bytes, Error *error);

/* The same for a little memory that cannot be refused: it may overdraw the budget. */
void charge_force(Charge *charge, Engine *engine, uint64_t bytes);

void charge_free(Charge *charge);

#define SCOPED_CHARGE CLEANUP(charge_free) Charge

/* Frees host memory when nothing is left to evict. `reclaim` runs on the thread that needs the
 * memory, with no lock held, and returns false if it has nothing more to give up. An engine has
 * one at most. */
typedef struct Reclaimer Reclaimer;

/* NULL if there is no memory. */
Reclaimer *reclaimer_create(Engine *engine, bool (*reclaim)(void *context), void *context);

/* Takes NULL. No run may be under way. */
void reclaimer_destroy(Reclaimer *reclaimer);
