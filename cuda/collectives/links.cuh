// The NCCL communicators that each card keeps.
//
// A device is in one job of several ranks at a time, so a link that is in use belongs to that job.
// Any job may drop an idle one, so tags are read and written only through these functions.
#pragma once

#include "cuda/collectives/collectives.cuh"
#include "cuda/collectives/nccl_library.cuh"

// A communicator takes about a second to make, and device memory of its own to keep.
constexpr int LINKS_PER_CARD = 4;

// One rank's end of a communicator.
struct Link {
    uint64_t tag; // The same at all ends, and nowhere else. 0 for no link.
    int number;
    int count;
    NcclComm comm;                // Null if it could not be made.
    char problem[FALLBACK_BYTES]; // Why not.
    uint64_t uses;
    uint64_t retry_at; // The use at which to try again to make it, or 0.
    double last_use_ms;
    int queued; // Transfers that no wait has seen the end of.
};

// What a rank tells the others when a job starts.
struct Greeting {
    uint64_t tags[LINKS_PER_CARD]; // Of the links in which it has this job's place.
    int ordinal;
};

bool write_greeting(Run *run, Greeting *greeting);

// This rank's end of the link that all ranks have, or null.
Link *link_of_all(Run *run, const Greeting *greetings);

// Drops the card's stalest link, and gives its place.
Link *free_link(Run *run);

void set_link(Link *link, const Link &value);

// Aborts this end alone, which stops its transfer.
void abort_end(Link *link);
