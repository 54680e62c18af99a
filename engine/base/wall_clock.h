#pragma once

#include <stdint.h>
#include <time.h>

/* A deadline as pthread_cond_timedwait and sem_timedwait take it. */
static inline struct timespec clock_wall_after(double ms) {
    const int64_t second = 1000L * 1000 * 1000;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t nanoseconds = now.tv_nsec + (int64_t)(ms * 1e6);
    return (struct timespec){now.tv_sec + nanoseconds / second, nanoseconds % second};
}
