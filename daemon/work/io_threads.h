/* Blocking work gets a thread to itself: a load, a write to disk, an export. These
 * spend much of their time waiting for a client or a disk, so they stay off the workers.
 *
 * A thread needs a place in a pool. The pools are apart so that those which wait for their clients
 * cannot crowd out the rest. */
#pragma once

#include <stdint.h>

#include "engine/base/error.h"

enum { MAX_IO_PLACES = 256 };

typedef enum {
    IO_WORK,   /* The request has arrived whole, and the reply has not begun. */
    IO_UPLOAD, /* The body was still arriving when the thread began. */
    IO_EXPORT, /* The reply goes out as fast as its client reads. */
    IO_REPLY,  /* The reply to what has been done already. */
    IO_POOL_COUNT
} IoPool;

/* The places taken in each pool, by all or by one team. Atomic. */
typedef struct {
    uint64_t taken[IO_POOL_COUNT];
} IoUse;

typedef struct {
    uint64_t running; /* Atomic. */
    uint64_t limits[IO_POOL_COUNT];
    IoUse use;
} IoThreads;

/* A zeroed one is in no pool. One thread uses it at a time. */
typedef struct {
    IoThreads *io_threads;
    IoUse *team;
    IoPool pool;
} IoPlace;

void io_threads_init(IoThreads *io_threads, uint64_t host_budget);

/* Moves the place to this pool, or else leaves it where it was. A team, if there is one, gets no
 * more than half of the places that others have not taken. */
bool io_place_take(IoPlace *place, IoThreads *io_threads, IoUse *team, IoPool pool, Error *error);
void io_place_leave(IoPlace *place);

bool io_pool_is_full(const IoThreads *io_threads, IoPool pool);

/* The caller has a place for it, which `perform` leaves. */
bool io_thread_start(IoThreads *io_threads, void (*perform)(void *argument), void *argument,
                     Error *error);

uint64_t io_threads_running(const IoThreads *io_threads);

/* Those that may be computing. */
uint64_t io_threads_working(const IoThreads *io_threads);
