#include "engine/comm/threads.h"

#include "engine/backend/backend.h"

static ThreadChannel *threads_of(const Run *run) {
    return (ThreadChannel *)run->comm->channel;
}

static void exchange(Run *run, const CommMessage *own, CommMessage *all) {
    ThreadChannel *threads = threads_of(run);
    CommMessage *messages = threads->messages[threads->rounds[run->comm->rank]++ % 2];
    messages[run->comm->rank] = *own;
    pthread_barrier_wait(&threads->barrier);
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
    pthread_barrier_wait(&threads->barrier);
    for (int other = 0; other < run->comm->size; other++) {
        Bytes sent = threads->sends[other][own];
        if (sent.length != receives[other].length) {
            fail(&run->error, STATUS_INTERNAL, "two ranks disagree on the length of a transfer");
        } else if (sent.length > 0) {
            memcpy(receives[other].data, sent.data, sent.length);
        }
    }
    pthread_barrier_wait(&threads->barrier);
}

bool thread_channel_open(ThreadChannel *threads, int size, Error *error) {
    *threads = (ThreadChannel){.channel = {size, exchange, set_fault, has_fault, transfer}};
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    int status = pthread_barrier_init(&threads->barrier, &attributes, (unsigned)size);
    pthread_barrierattr_destroy(&attributes);
    return status == 0 || fail(error, STATUS_NO_MEMORY, "the system refused a barrier");
}

void thread_channel_close(ThreadChannel *threads) {
    pthread_barrier_destroy(&threads->barrier);
}

static void expose(Run *run, const Gather *gather) {
    threads_of(run)->exposed[run->comm->rank].device = run->device;
    memcpy(threads_of(run)->exposed[run->comm->rank].arrays, gather->arrays, sizeof gather->arrays);
}

/* Each rank starts with its neighbour, so that they do not all read from one device at once. */
static bool gather_by_copies(Run *run, const Gather *gather) {
    const ThreadChannel *threads = threads_of(run);
    for (int step = 1; step < run->comm->size; step++) {
        int other = (run->comm->rank + step) % run->comm->size;
        for (int i = 0; i < gather->count; i++) {
            Span bytes = gather->filled[other][i];
            if (bytes.begin < bytes.end) {
                run->device->backend->copy(
                    run, gather->arrays[i] + bytes.begin, threads->exposed[other].device,
                    threads->exposed[other].arrays[i] + bytes.begin, bytes.end - bytes.begin);
            }
        }
    }
    run_wait(run);
    return comm_exchange(run, NULL, NULL, 0);
}

const CommTransport DEVICE_COPIES = {"copies", NULL, expose, gather_by_copies};
