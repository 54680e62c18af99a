#include "daemon/work/io_threads.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "engine/base/integer.h"

/* A load takes about 16 MiB of buffers however little has been sent. Uploads get a quarter of the
 * budget for those. */
enum { BUDGET_PER_UPLOAD = 64 << 20, LEAST_UPLOADS = 2 };

void io_threads_init(IoThreads *io_threads, uint64_t host_budget) {
    *io_threads = (IoThreads){0};
    for (int pool = 0; pool < IO_POOL_COUNT; pool++) {
        io_threads->limits[pool] = MAX_IO_PLACES;
    }
    io_threads->limits[IO_UPLOAD] =
        min_u64(max_u64(host_budget / BUDGET_PER_UPLOAD, LEAST_UPLOADS), MAX_IO_PLACES);
}

bool io_place_take(IoPlace *place, IoThreads *io_threads, IoUse *team, IoPool pool, Error *error) {
    static const char *const USERS[IO_POOL_COUNT] = {"loads, changes, checks and exports",
                                                     "uploads", "long exports", "replies"};
    IoPlace next = {io_threads, team, pool};
    uint64_t limit = io_threads->limits[pool];
    uint64_t all = __atomic_fetch_add(&io_threads->use.taken[pool], 1, __ATOMIC_RELAXED);
    uint64_t own = team ? __atomic_fetch_add(&team->taken[pool], 1, __ATOMIC_RELAXED) : 0;
    if (all + own >= limit) {
        io_place_leave(&next);
        return fail(error, STATUS_QUEUE_FULL,
                    "too many %s are under way (at most %" PRIu64 "%s); try again shortly",
                    USERS[pool], limit, team ? ", and a team may have half of those left" : "");
    }
    io_place_leave(place);
    *place = next;
    return true;
}

void io_place_leave(IoPlace *place) {
    if (place->io_threads) {
        __atomic_sub_fetch(&place->io_threads->use.taken[place->pool], 1, __ATOMIC_RELAXED);
    }
    if (place->team) {
        __atomic_sub_fetch(&place->team->taken[place->pool], 1, __ATOMIC_RELAXED);
    }
    *place = (IoPlace){0};
}

static uint64_t places_taken(const IoThreads *io_threads, IoPool pool) {
    return __atomic_load_n(&io_threads->use.taken[pool], __ATOMIC_RELAXED);
}

bool io_pool_is_full(const IoThreads *io_threads, IoPool pool) {
    return places_taken(io_threads, pool) >= io_threads->limits[pool];
}

typedef struct {
    IoThreads *io_threads;
    void (*perform)(void *argument);
    void *argument;
} IoThread;

static void *run_io_thread(void *argument) {
    IoThread io_thread = *(IoThread *)argument;
    free(argument);
    io_thread.perform(io_thread.argument);
    __atomic_sub_fetch(&io_thread.io_threads->running, 1, __ATOMIC_ACQ_REL);
    return NULL;
}

bool io_thread_start(IoThreads *io_threads, void (*perform)(void *argument), void *argument,
                     Error *error) {
    __atomic_add_fetch(&io_threads->running, 1, __ATOMIC_ACQ_REL);
    IoThread *io_thread = malloc(sizeof *io_thread);
    pthread_t thread;
    if (io_thread) {
        *io_thread = (IoThread){io_threads, perform, argument};
        if (pthread_create(&thread, NULL, run_io_thread, io_thread) == 0) {
            pthread_detach(thread);
            return true;
        }
    }
    free(io_thread);
    __atomic_sub_fetch(&io_threads->running, 1, __ATOMIC_ACQ_REL);
    return fail(error, STATUS_QUEUE_FULL, "the system refused a thread; try again shortly");
}

uint64_t io_threads_running(const IoThreads *io_threads) {
    return __atomic_load_n(&io_threads->running, __ATOMIC_ACQUIRE);
}

uint64_t io_threads_working(const IoThreads *io_threads) {
    return places_taken(io_threads, IO_WORK) + places_taken(io_threads, IO_UPLOAD) +
           places_taken(io_threads, IO_REPLY);
}
