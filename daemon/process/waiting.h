/* A wait that ends when its run is cancelled, as when its client leaves. */
#pragma once

#include <time.h>

#include "engine/device/run.h"

/* pthread_cond_wait, which may return early. */
static inline void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock) {
    const long second = 1000L * 1000 * 1000;
    const long between_checks = second / 20;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + between_checks) / second;
    until.tv_nsec = (until.tv_nsec + between_checks) % second;
    pthread_cond_timedwait(condition, lock, &until);
}

/* The same. False, with the error set, if the run must stop. */
static inline bool wait_while_run_continues(Run *run, pthread_cond_t *condition,
                                            pthread_mutex_t *lock) {
    wait_briefly(condition, lock);
    return run_continues(run);
}
