/* Transfers between the processes' hosts, which are waited for. MPI's own waits would spin a core
 * for ever, so these poll, and sleep the longer the more they have waited.
 *
 * A transfer goes on in a run that has failed or been cancelled, since the other side is in it too.
 * It is false, with the run failed, only if the world is broken. */
#pragma once

#include "engine/comm/comm.h"

/* Bytes to or from one other process. Both sides give the same size and `number`. */
typedef struct {
    int process;
    bool is_outgoing;
    int number; /* Tells apart those that go the same way between two processes at once. */
    void *data;
    uint64_t bytes;
} Parcel;

enum { MAX_PARCELS = 2 * MAX_DEVICES * MAX_REGIONS };

bool transfer_parcels(Run *run, const Parcel *parcels, int count);

/* Both are collective. */
bool transfer_broadcast(Run *run, void *data, uint64_t bytes, int root);
bool transfer_all_gather(Run *run, const void *own, void *all, int bytes_each);
