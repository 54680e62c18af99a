/* The residency table: each device's budget, and what may be evicted to stay within it.
 * For this folder, derived.c and window.c. */
#pragma once

#include "engine/device/run.h"

/* Something that takes a device's memory and can give it back: a buffer's copy, or a derived item.
 * Guarded by the engine's lock. */
struct Resident {
    Resident *older;
    Resident *newer;
    Device *device; /* NULL while it is not listed. */
    int users;      /* Runs that have pinned it. */
    bool held;
    /* NULL, or whether evicting it would take something from another device that needs it. */
    bool (*is_needed_elsewhere)(const Resident *resident);
    /* Called with the lock held; releases it. Returns false if the run has failed. */
    bool (*evict)(Run *run, Resident *resident);
};

/* A run's claim on something, let go when its PinScope closes or the run ends. */
struct Pin {
    Pin *next;
    void *target;
    void (*release)(Run *run, void *target);
};

/* Charges the device's budget, evicting the least recently used until the bytes fit. */
bool residency_reserve(Run *run, Device *device, uint64_t bytes);
/* The same, only if the bytes are free as things stand. */
bool residency_try_reserve(Device *device, uint64_t bytes);
void residency_refund(Device *device, uint64_t bytes);

/* These three need the engine's lock. `residency_touch` lists an item as the newest. */
void residency_touch(Device *device, Resident *resident);
void residency_unlist(Resident *resident);
/* Sleeps until another thread announces a change, or for a moment. False if the run must stop. */
bool residency_await(Run *run);

Pin *pin_find(const Run *run, const void *target);

/* A pin is allocated first, so that nothing can fail once its target has been claimed. */
void pin_attach(Run *run, Pin *pin, void *target, void (*release)(Run *run, void *target));
