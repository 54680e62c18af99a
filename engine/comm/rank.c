#include "engine/comm/rank.h"

#include "engine/comm/steps.h"

_Static_assert(sizeof(Offer) <= NOTE_BYTES, "an offer travels as a note");

bool meeting_open(Meeting *meeting, int count, Error *error) {
    *meeting = (Meeting){.count = count};
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    int status = pthread_barrier_init(&meeting->barrier, &attributes, (unsigned)count);
    pthread_barrierattr_destroy(&attributes);
    return status == 0 || fail(error, STATUS_NO_MEMORY, "the system refused a barrier");
}

void meeting_close(Meeting *meeting) {
    pthread_barrier_destroy(&meeting->barrier);
}

static bool take_error(Run *run, const Error *error) {
    return !failed(error) || fail(&run->error, error->status, "%s", error->message);
}

/* One round. Returns all ranks' seats, or NULL once they have parted. */
static const Seat *meet(Run *run, bool is_finished, const void *note, size_t bytes) {
    Rank *rank = run->rank;
    if (rank->has_left) {
        return NULL;
    }
    Seat *seats = rank->meeting->seats[rank->meeting->rounds[rank->number]++ % 2];
    Seat *own = &seats[rank->number];
    own->is_finished = is_finished;
    error_clear(&own->error);
    if (!take_error(run, &rank->host.error) || !run_continues(run)) {
        own->error = run->error;
    } else if (bytes > 0) {
        memcpy(own->note, note, bytes);
    }
    pthread_barrier_wait(&rank->meeting->barrier);

    for (int other = 0; other < rank->count; other++) {
        take_error(run, &seats[other].error);
    }
    for (int other = 0; other < rank->count; other++) {
        if (seats[other].is_finished != is_finished) {
            fail(&run->error, STATUS_INTERNAL, "the job's ranks fell out of step");
        }
    }
    rank->has_left = failed(&run->error);
    return rank->has_left ? NULL : seats;
}

bool rank_exchange(Run *run, const void *note, void *notes, size_t bytes) {
    const Seat *seats = meet(run, false, note, bytes);
    for (int other = 0; seats && bytes > 0 && other < run->rank->count; other++) {
        memcpy((char *)notes + other * bytes, seats[other].note, bytes);
    }
    return seats != NULL;
}

bool rank_agree(Run *run, void *value, size_t bytes) {
    if (!run->rank) {
        return true;
    }
    const Seat *seats = meet(run, false, value, bytes);
    if (seats) {
        memcpy(value, seats[0].note, bytes);
    }
    return seats != NULL;
}

bool rank_sum(Run *run, uint64_t term, uint64_t *total, uint64_t *before) {
    uint64_t terms[MAX_DEVICES] = {0};
    if (!rank_exchange(run, &term, terms, sizeof term)) {
        return false;
    }
    *total = 0;
    for (int other = 0; other < run->rank->count; other++) {
        if (before && other == run->rank->number) {
            *before = *total;
        }
        *total += terms[other];
    }
    return true;
}

/* Each rank starts with its neighbour, so that they do not all read from one device at once. */
static bool gather_by_copies(Run *run, const Offer *offers) {
    const Rank *rank = run->rank;
    const Offer *own = &offers[rank->number];
    for (int step = 1; step < rank->count; step++) {
        const Offer *other = &offers[(rank->number + step) % rank->count];
        for (int i = 0; i < own->count; i++) {
            Span bytes = other->regions[i].filled;
            if (bytes.begin < bytes.end) {
                rank_steps(run)->copy(
                    run, (char *)own->regions[i].base + bytes.begin, other->device,
                    (const char *)other->regions[i].base + bytes.begin, bytes.end - bytes.begin);
            }
        }
    }
    run_wait(run);
    return rank_exchange(run, NULL, NULL, 0);
}

const Collectives DEVICE_COPIES = {.name = "copies", .all_gather = gather_by_copies};

bool rank_all_gather(Run *run, const Region *regions, int count) {
    Rank *rank = run->rank;
    Offer offer = {.device = run->device, .count = count};
    memcpy(offer.regions, regions, count * sizeof *regions);
    Offer offers[MAX_DEVICES] = {0};
    run_wait(run);
    if (!rank_exchange(run, &offer, offers, sizeof offer)) {
        return false;
    }
    if (!rank->collectives->all_gather(run, offers)) {
        rank_exchange(run, NULL, NULL, 0); /* To learn whose fault it was. */
        return false;
    }
    for (int other = 0; other < rank->count; other++) {
        for (int i = 0; other != rank->number && i < count; i++) {
            Span bytes = offers[other].regions[i].filled;
            rank->account.received_bytes += bytes.end - bytes.begin;
        }
    }
    return true;
}

bool rank_broadcast(Run *run, int root, void *memory, uint64_t bytes) {
    if (!run->rank) {
        return true;
    }
    Region region = {memory, {0, run->rank->number == root ? bytes : 0}};
    return rank_all_gather(run, &region, 1);
}

bool rank_begin(Run *run, Rank *rank, Meeting *meeting, int number, const Collectives *preferred) {
    *rank = (Rank){
        .number = number,
        .count = meeting->count,
        .meeting = meeting,
        .collectives = preferred,
        .account.device = run->device->position,
    };
    run_begin_part(&rank->host, run, &run->engine->host_stream);
    run->rank = rank;
    if (preferred->open && !preferred->open(run)) {
        rank->collectives = &DEVICE_COPIES;
    }
    return !failed(&run->error);
}

bool rank_end(Run *run) {
    Rank *rank = run->rank;
    run_wait(run);
    bool done = meet(run, true, NULL, 0) != NULL;
    __atomic_store_n(&rank->meeting->has_fault, false, __ATOMIC_RELAXED); /* For the next job. */
    run->prefetch_ms += rank->host.prefetch_ms;
    run->plan_ms += rank->host.plan_ms;
    run_end(&rank->host);
    run->rank = NULL;
    return done;
}
