#include "engine/device/residency.h"

#include <inttypes.h>

#include "engine/base/wall_clock.h"
#include "engine/device/heap.h"

enum { AWAIT_MS = 20 };

static void record_peak(Device *device, uint64_t used) {
    uint64_t peak = __atomic_load_n(&device->peak, __ATOMIC_RELAXED);
    while (used > peak && !__atomic_compare_exchange_n(&device->peak, &peak, used, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

bool residency_try_reserve(Device *device, uint64_t bytes) {
    uint64_t used = __atomic_load_n(&device->used, __ATOMIC_RELAXED);
    while (used <= device->budget && bytes <= device->budget - used) {
        if (__atomic_compare_exchange_n(&device->used, &used, used + bytes, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
            record_peak(device, used + bytes);
            if (device_is_host(device)) {
                heap_make_room(device->budget, bytes);
            }
            return true;
        }
    }
    return false;
}

static bool is_evictable(const Resident *resident) {
    return resident->users == 0 && !resident->held &&
           !(resident->is_needed_elsewhere && resident->is_needed_elsewhere(resident));
}

static bool evict_oldest(Run *run, Device *device) {
    pthread_mutex_lock(&run->engine->lock);
    for (Resident *resident = device->oldest; resident; resident = resident->newer) {
        if (is_evictable(resident)) {
            return resident->evict(run, resident);
        }
    }
    pthread_mutex_unlock(&run->engine->lock);
    return false;
}

static bool refuse(Run *run, const Device *device, uint64_t bytes) {
    uint64_t used = __atomic_load_n(&device->used, __ATOMIC_RELAXED);
    uint64_t free_bytes = used < device->budget ? device->budget - used : 0;
    bool on_host = device_is_host(device);
    return fail(&run->error, STATUS_NO_MEMORY,
                "%" PRIu64 " more bytes are needed on %s, where %" PRIu64 " of %" PRIu64
                " are free; ask for less, %s a graph, or raise %s",
                bytes, on_host ? "the host" : device->name, free_bytes, device->budget,
                on_host ? "delete" : "unpin", on_host ? "--host-memory" : "--gpu-memory");
}

bool residency_reserve(Run *run, Device *device, uint64_t bytes) {
    while (!residency_try_reserve(device, bytes)) {
        if (bytes > device->budget || !evict_oldest(run, device)) {
            /* Another thread may have freed what this one found no longer listed. */
            return (!failed(&run->error) && residency_try_reserve(device, bytes)) ||
                   refuse(run, device, bytes);
        }
    }
    return true;
}

void residency_refund(Device *device, uint64_t bytes) {
    __atomic_sub_fetch(&device->used, bytes, __ATOMIC_RELAXED);
}

void residency_unlist(Resident *resident) {
    Device *device = resident->device;
    if (!device) {
        return;
    }
    *(resident->older ? &resident->older->newer : &device->oldest) = resident->newer;
    *(resident->newer ? &resident->newer->older : &device->newest) = resident->older;
    resident->older = NULL;
    resident->newer = NULL;
    resident->device = NULL;
}

void residency_touch(Device *device, Resident *resident) {
    residency_unlist(resident);
    resident->device = device;
    resident->older = device->newest;
    *(device->newest ? &device->newest->newer : &device->oldest) = resident;
    device->newest = resident;
}

bool residency_await(Run *run) {
    struct timespec until = clock_wall_after(AWAIT_MS);
    pthread_cond_timedwait(&run->engine->changed, &run->engine->lock, &until);
    return run_continues_at_once(run);
}

Pin *pin_find(const Run *run, const void *target) {
    Pin *pin = run->pins;
    while (pin && pin->target != target) {
        pin = pin->next;
    }
    return pin;
}

void pin_attach(Run *run, Pin *pin, void *target, void (*release)(Run *run, void *target)) {
    pin->next = run->pins;
    pin->target = target;
    pin->release = release;
    run->pins = pin;
}
