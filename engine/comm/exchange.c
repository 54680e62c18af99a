#include "engine/comm/exchange.h"

#include "engine/device/memory.h"

bool exchange_in_place(Run *run, const Bytes *sends, const Bytes *receives) {
    Comm *comm = run->comm;
    if (!comm_exchange(run, NULL, NULL, 0)) {
        return false;
    }
    Bytes outgoing[MAX_DEVICES] = {0};
    Bytes incoming[MAX_DEVICES] = {0};
    for (int other = 0; other < comm->size; other++) {
        if (other != comm->rank) {
            outgoing[other] = sends[other];
            incoming[other] = receives[other];
            comm->account.received_bytes += receives[other].length;
        } else if (sends[other].length > 0 && receives[other].length > 0) {
            memcpy(receives[other].data, sends[other].data, sends[other].length);
        }
    }
    comm->channel->transfer(run, outgoing, incoming);
    return !failed(&run->error);
}

void received_free(Received *received) {
    memory_free(received->data);
    *received = (Received){0};
}

bool exchange_all_to_all(Run *run, const Bytes *sends, Received *received) {
    const Comm *comm = run->comm;
    uint64_t lengths[MAX_DEVICES] = {0};
    uint64_t all_lengths[MAX_DEVICES][MAX_DEVICES];
    for (int other = 0; other < comm->size; other++) {
        lengths[other] = sends[other].length;
    }
    if (!comm_exchange(run, lengths, all_lengths, sizeof lengths)) {
        return false;
    }
    for (int other = 0; other < comm->size; other++) {
        received->starts[other + 1] = received->starts[other] + all_lengths[other][comm->rank];
    }
    received->data = memory_allocate(run, received->starts[comm->size], 1);
    if (!received->data) {
        return false;
    }
    Bytes receives[MAX_DEVICES] = {0};
    for (int other = 0; other < comm->size; other++) {
        receives[other] = received_from(received, other);
    }
    return exchange_in_place(run, sends, receives);
}

bool exchange_all_gather(Run *run, Bytes own, Received *received) {
    Bytes sends[MAX_DEVICES] = {0};
    for (int other = 0; other < run->comm->size; other++) {
        sends[other] = own;
    }
    return exchange_all_to_all(run, sends, received);
}

bool exchange_gather(Run *run, int root, Bytes own, Received *received) {
    Bytes sends[MAX_DEVICES] = {0};
    sends[root] = own;
    return exchange_all_to_all(run, sends, received);
}

bool exchange_broadcast(Run *run, int root, Bytes *bytes) {
    bool is_root = run->comm->rank == root;
    Bytes sends[MAX_DEVICES] = {0};
    for (int other = 0; is_root && other < run->comm->size; other++) {
        sends[other] = other == root ? (Bytes){0} : *bytes;
    }
    SCOPED_RECEIVED received = {0};
    if (!exchange_all_to_all(run, sends, &received)) {
        return false;
    }
    if (!is_root) {
        *bytes = (Bytes){received.data, received_from(&received, root).length};
        received.data = NULL;
    }
    return true;
}
