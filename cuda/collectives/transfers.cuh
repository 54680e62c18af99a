// Transfers over a link, on the rank's stream.
//
// No call blocks: a rank that waits polls for the end of its transfers, for an error and for word
// of another rank's error, and on a fault they all abort their communicators.
#pragma once

#include "cuda/collectives/links.cuh"

constexpr double PATIENCE_MS = 60e3;

bool nccl_check(const Run *run, NcclResult result, Error *error);

enum class Until {
    STARTED,  // The communicator is made. Only this wait can be cancelled: a transfer is short.
    LAUNCHED, // Its calls are on the stream.
    FINISHED, // The stream has done them.
};

// It returns false with no error if the fault is another rank's.
bool await_nccl(Run *run, NcclComm comm, Until until, Error *error);

// Collective. These wait for the data, and leave a fault to the caller.
bool transfer_now(Run *run, NcclComm comm, const Gather &gather, Error *error);
bool transfer_now(Run *run, NcclComm comm, const AllToAll &parts, Error *error);

// The transport's entries.
bool nccl_all_gather(Run *run, const Gather *gather);
bool nccl_all_to_all(Run *run, const AllToAll *parts);
void close_link(Run *run);
