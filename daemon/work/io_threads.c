#include "daemon/work/io_threads.h"

#include <inttypes.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "engine/base/integer.h"
#include "engine/base/wall_clock.h"

/* A load takes about 16 MiB of buffers however little has been sent. Uploads get a quarter of the
 * budget for those. */
enum { BUDGET_PER_UPLOAD = 64 << 20, LEAST_UPLOADS = 2 };

/* Not for long, since idle OpenMP teams slow the working ones: see await_task in workers.c. */
enum { MOST_IDLE_THREADS = 4, IDLE_MS = 10 };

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
} IoWork;

typedef struct IdleThread {
    LIST_ENTRY(IdleThread) link;
    pthread_cond_t has_work;
    IoWork work; /* Whoever sets it takes the thread off the list. */
} IdleThread;

/* The process's own, since an idle thread may outlive the service. The latest comes first, so that
 * those which are not needed come to an end. */
static struct {
    pthread_mutex_t lock;
    LIST_HEAD(, IdleThread) threads;
    int count;
} idle = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Needs the lock. */
static void end_idling(IdleThread *thread) {
    LIST_REMOVE(thread, link);
    idle.count--;
}

/* A thread's OpenMP team ends with it, and starting another means starting a thread for each core.
 * So a few threads wait a while for more work. Returns zeroes if none came. */
static IoWork await_work(void) {
    IdleThread self = {.has_work = PTHREAD_COND_INITIALIZER};
    struct timespec until = clock_wall_after(IDLE_MS);
    pthread_mutex_lock(&idle.lock);
    if (idle.count < MOST_IDLE_THREADS) {
        LIST_INSERT_HEAD(&idle.threads, &self, link);
        idle.count++;
        for (int status = 0; status == 0 && !self.work.perform;) {
            status = pthread_cond_timedwait(&self.has_work, &idle.lock, &until);
        }
        if (!self.work.perform) {
            end_idling(&self);
        }
    }
    pthread_mutex_unlock(&idle.lock);
    pthread_cond_destroy(&self.has_work);
    return self.work;
}

static bool give_to_idle_thread(IoWork work) {
    pthread_mutex_lock(&idle.lock);
    IdleThread *thread = LIST_FIRST(&idle.threads);
    if (thread) {
        end_idling(thread);
        thread->work = work;
        pthread_cond_signal(&thread->has_work);
    }
    pthread_mutex_unlock(&idle.lock);
    return thread != NULL;
}

static void *run_io_thread(void *argument) {
    IoWork work = *(IoWork *)argument;
    free(argument);
    for (; work.perform; work = await_work()) {
        work.perform(work.argument);
        __atomic_sub_fetch(&work.io_threads->running, 1, __ATOMIC_ACQ_REL);
    }
    /* Left to the thread's destructors, its team would pass for a leak if the daemon ended then. */
    omp_pause_resource_all(omp_pause_soft);
    return NULL;
}

static bool give_to_new_thread(IoWork work) {
    IoWork *copy = malloc(sizeof *copy);
    pthread_t thread;
    if (copy) {
        *copy = work;
        if (pthread_create(&thread, NULL, run_io_thread, copy) == 0) {
            pthread_detach(thread);
            return true;
        }
    }
    free(copy);
    return false;
}

bool io_thread_start(IoThreads *io_threads, void (*perform)(void *argument), void *argument,
                     Error *error) {
    __atomic_add_fetch(&io_threads->running, 1, __ATOMIC_ACQ_REL);
    IoWork work = {io_threads, perform, argument};
    if (give_to_idle_thread(work) || give_to_new_thread(work)) {
        return true;
    }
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
