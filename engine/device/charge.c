#include "engine/device/charge.h"

#include <stdlib.h>

#include "engine/device/residency.h"

static bool reserve(Engine *engine, uint64_t bytes, Error *error) {
    if (residency_try_reserve(&engine->host, bytes)) {
        return true;
    }
    Run run;
    run_begin_on_host(&run, engine);
    bool is_reserved = residency_reserve(&run, &engine->host, bytes);
    run_end(&run);
    return is_reserved || fail(error, run.error.status, "%s", run.error.message);
}

bool charge_set(Charge *charge, Engine *engine, uint64_t bytes, Error *error) {
    if (bytes <= charge->bytes) {
        charge_force(charge, engine, bytes);
        return true;
    }
    if (!reserve(engine, bytes - charge->bytes, error)) {
        return false;
    }
    *charge = (Charge){&engine->host, bytes};
    return true;
}

void charge_force(Charge *charge, Engine *engine, uint64_t bytes) {
    if (bytes > charge->bytes) {
        __atomic_add_fetch(&engine->host.used, bytes - charge->bytes, __ATOMIC_RELAXED);
    } else if (bytes < charge->bytes) {
        residency_refund(&engine->host, charge->bytes - bytes);
    }
    *charge = (Charge){&engine->host, bytes};
}

void charge_free(Charge *charge) {
    if (charge->bytes > 0) {
        residency_refund(charge->host, charge->bytes);
    }
    *charge = (Charge){0};
}

struct Reclaimer {
    Resident resident; /* First, so that eviction can find the rest from it. */
    Engine *engine;
    bool (*reclaim)(void *context);
    void *context;
};

/* It goes to the back of the line until all that could be evicted has been. */
static bool evict_last(Run *run, Resident *resident) {
    Reclaimer *reclaimer = (Reclaimer *)resident;
    bool is_last = !resident->newer;
    residency_touch(&run->engine->host, resident);
    pthread_mutex_unlock(&run->engine->lock);
    return !is_last || reclaimer->reclaim(reclaimer->context);
}

Reclaimer *reclaimer_create(Engine *engine, bool (*reclaim)(void *context), void *context) {
    Reclaimer *reclaimer = malloc(sizeof *reclaimer);
    if (reclaimer) {
        *reclaimer = (Reclaimer){{.evict = evict_last}, engine, reclaim, context};
        pthread_mutex_lock(&engine->lock);
        residency_touch(&engine->host, &reclaimer->resident);
        pthread_mutex_unlock(&engine->lock);
    }
    return reclaimer;
}

void reclaimer_destroy(Reclaimer *reclaimer) {
    if (reclaimer) {
        pthread_mutex_lock(&reclaimer->engine->lock);
        residency_unlist(&reclaimer->resident);
        pthread_mutex_unlock(&reclaimer->engine->lock);
        free(reclaimer);
    }
}
