#include "engine/comm/comm.h"

/* One round. False once the ranks have parted. */
static bool meet(Run *run, bool is_finished, const void *note, size_t bytes, CommMessage *all) {
    Comm *comm = run->comm;
    if (comm->has_left) {
        return false;
    }
    CommMessage own = {.is_finished = is_finished};
    if (!run_take_error(run, &comm->host.error) || !run_continues(run)) {
        own.error = run->error;
    } else if (bytes > 0) {
        memcpy(own.note, note, bytes);
    }
    comm->channel->exchange(run, &own, all);
    for (int other = 0; other < comm->size && !failed(&run->error); other++) {
        run_take_error(run, &all[other].error);
    }
    for (int other = 0; other < comm->size && !failed(&run->error); other++) {
        if (all[other].is_finished != is_finished) {
            fail(&run->error, STATUS_INTERNAL, "the job's ranks fell out of step");
        }
    }
    comm->has_left = failed(&run->error);
    return !comm->has_left;
}

bool comm_exchange(Run *run, const void *note, void *notes, size_t bytes) {
    CommMessage all[MAX_DEVICES];
    bool met = meet(run, false, note, bytes, all);
    for (int other = 0; met && bytes > 0 && other < run->comm->size; other++) {
        memcpy((char *)notes + other * bytes, all[other].note, bytes);
    }
    return met;
}

bool comm_agree(Run *run, void *value, size_t bytes) {
    CommMessage all[MAX_DEVICES];
    bool met = run->comm && meet(run, false, value, bytes, all);
    if (met) {
        memcpy(value, all[0].note, bytes);
    }
    return met || !run->comm;
}

bool comm_sum(Run *run, uint64_t term, uint64_t *total, uint64_t *before) {
    uint64_t terms[MAX_DEVICES] = {0};
    if (!comm_exchange(run, &term, terms, sizeof term)) {
        return false;
    }
    *total = 0;
    for (int other = 0; other < run->comm->size; other++) {
        if (before && other == run->comm->rank) {
            *before = *total;
        }
        *total += terms[other];
    }
    return true;
}

bool comm_least(Run *run, uint64_t own, uint64_t *least) {
    uint64_t all[MAX_DEVICES] = {0};
    bool met = comm_exchange(run, &own, all, sizeof own);
    *least = own;
    for (int other = 0; met && other < run->comm->size; other++) {
        *least = min_u64(*least, all[other]);
    }
    return met;
}

bool comm_all_gather(Run *run, const Region *regions, int count) {
    Comm *comm = run->comm;
    Gather gather = {.count = count};
    Span filled[MAX_REGIONS] = {0};
    for (int i = 0; i < count; i++) {
        gather.arrays[i] = regions[i].base;
        filled[i] = regions[i].filled;
    }
    if (!comm->transport->follows_stream) {
        run_wait(run);
    }
    if (comm->transport->expose) {
        comm->transport->expose(run, &gather);
    }
    if (!comm_exchange(run, filled, gather.filled, sizeof filled)) {
        return false;
    }
    if (!comm->transport->all_gather(run, &gather)) {
        comm_exchange(run, NULL, NULL, 0); /* To learn whose fault it was. */
        return false;
    }
    for (int other = 0; other < comm->size; other++) {
        for (int i = 0; other != comm->rank && i < count; i++) {
            Span bytes = gather.filled[other][i];
            comm->account.received_bytes += bytes.end - bytes.begin;
        }
    }
    return true;
}

bool comm_all_to_all(Run *run, const AllToAll *parts) {
    Comm *comm = run->comm;
    for (int other = 0; other < comm->size; other++) {
        comm->account.received_bytes += parts->received[other].end - parts->received[other].begin;
    }
    return comm->transport->all_to_all(run, parts);
}

bool comm_broadcast(Run *run, int root, void *memory, uint64_t bytes) {
    return !run->comm ||
           comm_all_gather(run, &(Region){memory, {0, run->comm->rank == root ? bytes : 0}}, 1);
}

bool comm_begin(Run *run, Comm *comm, CommChannel *channel, int rank,
                const CommTransport *transport) {
    *comm = (Comm){
        .rank = rank,
        .size = channel->size,
        .channel = channel,
        .transport = transport,
        .account.device = run->device->position,
    };
    run_begin_part(&comm->host, run, &run->engine->host_stream);
    run->comm = comm;
    run->host = &comm->host;
    run->plan_depth++; /* No rank parks while the others' time to connect runs out. */
    bool is_open = !transport->open || transport->open(run);
    run->plan_depth--;
    return is_open;
}

bool comm_end(Run *run) {
    CommMessage all[MAX_DEVICES];
    run_wait(run);
    bool done = meet(run, true, NULL, 0, all);
    if (run->comm->transport->close) {
        run->comm->transport->close(run);
    }
    run->comm->channel->set_fault(run, false); /* For the next job. */
    run->prefetch_ms += run->host->prefetch_ms;
    run->plan_ms += run->host->plan_ms;
    run_end(run->host);
    run->comm = NULL;
    run->host = NULL;
    run->split_origins[0] = 0;
    return done;
}
