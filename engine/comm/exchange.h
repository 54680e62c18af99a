/* Exchanging bytes of host memory among a run's ranks, whatever device the run is on.
 *
 * All of these are collective, and begin by meeting: so a failure in any rank, such as an
 * allocation that came before, fails the call in all. What they allocate counts against the host's
 * budget. */
#pragma once

#include "engine/comm/comm.h"

/* Sends sends[i] to rank i, and fills receives[i] with what rank i sends, this rank included. The
 * two ends of each transfer must give the same length. What is sent may overlap. */
bool exchange_in_place(Run *run, const Bytes *sends, const Bytes *receives);

/* What arrived from all the ranks, one after another in rank order. It starts zeroed. */
typedef struct {
    char *data; /* From memory_allocate. */
    uint64_t starts[MAX_DEVICES + 1];
} Received;

void received_free(Received *received);

#define SCOPED_RECEIVED CLEANUP(received_free) Received

static inline Bytes received_from(const Received *received, int rank) {
    return (Bytes){received->data + received->starts[rank],
                   received->starts[rank + 1] - received->starts[rank]};
}

/* In these, a receiver need not know the lengths. */
bool exchange_all_to_all(Run *run, const Bytes *sends, Received *received);
bool exchange_all_gather(Run *run, Bytes own, Received *received);
/* The ranks other than the root receive nothing. */
bool exchange_gather(Run *run, int root, Bytes own, Received *received);

/* In a receiver other than the sender, sets `bytes` to new memory, for memory_free. Only the
 * sender's `bytes` is read. */
bool exchange_broadcast(Run *run, int root, Bytes *bytes);
