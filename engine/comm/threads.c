#include "engine/comm/threads.h"

#include <sched.h>

#include "engine/base/clock.h"

/* A GPU's rank looks for the others this long before it sleeps. Waking takes longer than an
 * exchange, and its core has nothing else to do. */
static const double SPINNING_MS = 0.5;

static ThreadChannel *threads_of(const Run *run) {
    return (ThreadChannel *)run->comm->channel;
}

static bool have_arrived(const ThreadChannel *threads, uint64_t arrivals) {
    return __atomic_load_n(&threads->arrivals, __ATOMIC_ACQUIRE) >= arrivals;
}

static void await_all(const Run *run) {
    ThreadChannel *threads = threads_of(run);
    uint64_t size = (uint64_t)threads->channel.size;
    uint64_t arrival = __atomic_add_fetch(&threads->arrivals, 1, __ATOMIC_ACQ_REL);
    uint64_t last = divide_up(arrival, size) * size;
    if (arrival == last) {
        pthread_mutex_lock(&threads->lock);
        pthread_cond_broadcast(&threads->all_arrived);
        pthread_mutex_unlock(&threads->lock);
        return;
    }
    double until_ms = device_is_cpu(run->device) ? 0 : clock_ms() + SPINNING_MS;
    while (clock_ms() < until_ms) {
        if (have_arrived(threads, last)) {
            return;
        }
        sched_yield();
    }
    pthread_mutex_lock(&threads->lock);
    while (!have_arrived(threads, last)) {
        pthread_cond_wait(&threads->all_arrived, &threads->lock);
    }
    pthread_mutex_unlock(&threads->lock);
}

static void exchange(Run *run, const CommMessage *own, CommMessage *all) {
    ThreadChannel *threads = threads_of(run);
    CommMessage *messages = threads->messages[threads->rounds[run->comm->rank]++ % 2];
    messages[run->comm->rank] = *own;
    await_all(run);
    memcpy(all, messages, run->comm->size * sizeof *all);
}

static void set_fault(Run *run, bool has_fault) {
    __atomic_store_n(&threads_of(run)->has_fault, has_fault, __ATOMIC_RELAXED);
}

static bool has_fault(Run *run) {
    return __atomic_load_n(&threads_of(run)->has_fault, __ATOMIC_RELAXED);
}

static void transfer(Run *run, const Bytes *sends, const Bytes *receives) {
    ThreadChannel *threads = threads_of(run);
    int own = run->comm->rank;
    threads->sends[own] = sends;
    await_all(run);
    for (int other = 0; other < run->comm->size; other++) {
        Bytes sent = threads->sends[other][own];
        if (sent.length != receives[other].length) {
            fail(&run->error, STATUS_INTERNAL, "two ranks disagree on the length of a transfer");
        } else if (sent.length > 0) {
            memcpy(receives[other].data, sent.data, sent.length);
        }
    }
    await_all(run);
}

bool thread_channel_open(ThreadChannel *threads, int size, Error *error) {
    *threads = (ThreadChannel){.channel = {size, exchange, set_fault, has_fault, transfer}};
    pthread_mutexattr_t of_lock;
    pthread_condattr_t of_condition;
    pthread_mutexattr_init(&of_lock);
    pthread_condattr_init(&of_condition);
    pthread_mutexattr_setpshared(&of_lock, PTHREAD_PROCESS_SHARED);
    pthread_condattr_setpshared(&of_condition, PTHREAD_PROCESS_SHARED);
    bool is_open = pthread_mutex_init(&threads->lock, &of_lock) == 0 &&
                   pthread_cond_init(&threads->all_arrived, &of_condition) == 0;
    pthread_mutexattr_destroy(&of_lock);
    pthread_condattr_destroy(&of_condition);
    return is_open || fail(error, STATUS_NO_MEMORY, "the system refused a barrier");
}

void thread_channel_close(ThreadChannel *threads) {
    pthread_cond_destroy(&threads->all_arrived);
    pthread_mutex_destroy(&threads->lock);
}
