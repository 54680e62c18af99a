/* Each rank copies what it needs from the others' memory, on its own stream. The hosts meet to pass
 * addresses and marks, but never wait for a device: the streams wait for each other. */
#include "engine/backend/backend.h"
#include "engine/comm/threads.h"
#include "engine/device/driver.h"

static Exposed *exposed_by(const Run *run, int rank) {
    return &((ThreadChannel *)run->comm->channel)->exposed[rank];
}

static void set_mark(Run *run, StreamMark mark) {
    if (run->device->driver->set_mark) {
        run->device->driver->set_mark(run->stream, mark, &run->error);
    }
}

static void follow_mark(Run *run, const Stream *other, StreamMark mark) {
    if (run->device->driver->follow_mark) {
        run->device->driver->follow_mark(run->stream, other, mark, &run->error);
    }
}

static void expose(Run *run, const Gather *gather) {
    Exposed *own = exposed_by(run, run->comm->rank);
    own->stream = run->stream;
    memcpy(own->arrays, gather->arrays, sizeof gather->arrays);
    set_mark(run, MARK_WRITTEN);
}

/* Each rank starts with its neighbour, so that they do not all read from one device at once. */
static int rank_after(const Comm *comm, int steps) {
    return (comm->rank + steps) % comm->size;
}

static void copy_from(Run *run, const Exposed *other, char *destination, const char *source,
                      Span bytes) {
    if (bytes.begin < bytes.end) {
        run->device->backend->copy(run, destination, other->stream->device, source + bytes.begin,
                                   bytes.end - bytes.begin);
    }
}

/* Holds this stream's later work, which may write or free what was exposed, until the others have
 * read it. So it does that after a failure too. */
static bool finish(Run *run) {
    const Comm *comm = run->comm;
    const Stream *others[MAX_DEVICES] = {0};
    for (int step = 1; step < comm->size; step++) {
        others[step] = exposed_by(run, rank_after(comm, step))->stream;
    }
    set_mark(run, MARK_READ);
    comm_exchange(run, NULL, NULL, 0);
    for (int step = 1; step < comm->size; step++) {
        follow_mark(run, others[step], MARK_READ);
    }
    return !failed(&run->error);
}

static bool all_gather(Run *run, const Gather *gather) {
    for (int step = 1; step < run->comm->size; step++) {
        int rank = rank_after(run->comm, step);
        const Exposed *other = exposed_by(run, rank);
        follow_mark(run, other->stream, MARK_WRITTEN);
        for (int i = 0; i < gather->count; i++) {
            Span bytes = gather->filled[rank][i];
            copy_from(run, other, gather->arrays[i] + bytes.begin, other->arrays[i], bytes);
        }
    }
    return finish(run);
}

static bool all_to_all(Run *run, const AllToAll *parts) {
    const Comm *comm = run->comm;
    Exposed *own = exposed_by(run, comm->rank);
    own->stream = run->stream;
    own->parts = parts;
    set_mark(run, MARK_WRITTEN);
    if (!comm_exchange(run, NULL, NULL, 0)) {
        return false;
    }
    for (int step = 1; step < comm->size; step++) {
        int rank = rank_after(comm, step);
        const Exposed *other = exposed_by(run, rank);
        follow_mark(run, other->stream, MARK_WRITTEN);
        copy_from(run, other, parts->incoming + parts->received[rank].begin, other->parts->outgoing,
                  other->parts->sent[comm->rank]);
    }
    return finish(run);
}

const CommTransport DEVICE_COPIES = {
    .name = "copies",
    .expose = expose,
    .all_gather = all_gather,
    .all_to_all = all_to_all,
    .follows_stream = true,
};
