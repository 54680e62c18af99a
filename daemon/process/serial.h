/* Opaque ids for jobs and requests. */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <uv.h>

#include "engine/base/integer.h"

enum { SERIAL_SIZE = 20 };

/* A random start, so that one run of the daemon does not repeat another's ids. */
static inline uint64_t serial_start(void) {
    uint64_t start = uv_hrtime();
    uv_random(NULL, NULL, &start, sizeof start, 0, NULL);
    return start;
}

/* No number comes twice from one counter, since scramble is a bijection. */
static inline uint64_t serial_number(uint64_t *counter) {
    return scramble(__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED));
}

static inline void serial_next(uint64_t *counter, char prefix, char id[SERIAL_SIZE]) {
    snprintf(id, SERIAL_SIZE, "%c-%016" PRIx64, prefix, serial_number(counter));
}
