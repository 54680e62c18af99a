/* The communicator. A job on several devices runs the same code once on each, as one of its ranks.
 *
 * The functions marked "collective" must be called by all ranks, in the same order, and so never
 * while deriving something, since one rank may have it cached. A rank may fail at any point and
 * just return: the others then fail in their next collective, with its error. */
#pragma once

#include "engine/matrix/view.h"

enum { NOTE_BYTES = 160, FALLBACK_BYTES = 200, MAX_REGIONS = 3 };

typedef struct {
    bool is_finished;
    Error error;
    char note[NOTE_BYTES];
} CommMessage;

typedef struct {
    void *data;
    uint64_t length;
} Bytes;

/* How the ranks' hosts reach each other. An implementation starts its own struct with this. */
typedef struct {
    int size;
    /* Collective, also in a run that has failed. Fails the run if a rank cannot be reached. */
    void (*exchange)(Run *run, const CommMessage *own, CommMessage *all);
    /* A flag that all ranks see. It tells those that wait for a transfer to give it up. */
    void (*set_fault)(Run *run, bool has_fault);
    bool (*has_fault)(Run *run);
    /* Collective, and only straight after an exchange in which no rank had failed. Moves host
     * memory to and from each other rank, and returns when all of this rank's has gone and come.
     * The two ends agree on each length, which may be 0 or past 2^32. It fails the run as
     * `exchange` does. */
    void (*transfer)(Run *run, const Bytes *sends, const Bytes *receives);
} CommChannel;

/* An all-gather of arrays that every rank has on its device. */
typedef struct {
    int count;
    char *arrays[MAX_REGIONS];             /* This rank's. */
    Span filled[MAX_DEVICES][MAX_REGIONS]; /* The bytes that each rank has to give. */
} Gather;

/* Device memory that a rank has for each of the others, and where theirs for it goes. The two ends
 * agree on each length, and a rank's spans for itself are empty. */
typedef struct {
    const char *outgoing;
    char *incoming;
    Span sent[MAX_DEVICES];
    Span received[MAX_DEVICES];
} AllToAll;

/* How device memory travels between ranks. */
typedef struct CommTransport {
    const char *name;
    /* Collective, or NULL. False if it cannot serve these ranks, with the communicator's `fallback`
     * set or the run failed. */
    bool (*open)(Run *run);
    /* NULL, or is shown this rank's arrays before any rank starts to gather them. */
    void (*expose)(Run *run, const Gather *gather);
    /* Collective. The stream's later work finds the data there, and no other rank reading this
     * one's memory. It may return false with no error if another rank has failed. */
    bool (*all_gather)(Run *run, const Gather *gather);
    /* Collective, or NULL. The ranks have not met for it. */
    bool (*all_to_all)(Run *run, const AllToAll *parts);
    /* NULL, or ends what `open` began, once the stream is idle. */
    void (*close)(Run *run);
    bool
        follows_stream; /* It reads after the stream's queued work, which need not be waited for. */
} CommTransport;

/* What a rank did, for the job's report. */
typedef struct {
    int device;
    uint64_t work;
    uint64_t received_bytes;
    uint64_t shard_bytes_moved[COMPONENT_COUNT];
} RankAccount;

struct Comm {
    int rank;
    int size;
    bool has_left; /* The ranks have parted, and exchange no more. */
    CommChannel *channel;
    const CommTransport *transport;
    void *link;                    /* The transport's own. */
    char fallback[FALLBACK_BYTES]; /* Why the preferred transport is not in use. */
    Run host;                      /* The run's `host`. */
    RankAccount account;
};

/* Collective. Makes the run a rank. False if the transport does not open, with the run failed
 * unless another transport may take its place. Call comm_end either way. */
bool comm_begin(Run *run, Comm *comm, CommChannel *channel, int rank,
                const CommTransport *transport);

/* Collective. Whether every rank has succeeded. */
bool comm_end(Run *run);

/* Collective. Gives every rank's note of `bytes`, at most NOTE_BYTES, in `notes`. This is also
 * where the ranks agree on a failure, a cancellation or a timeout. */
bool comm_exchange(Run *run, const void *note, void *notes, size_t bytes);

/* Collective, or nothing outside a rank. Gives all ranks the first one's value, on the host. */
bool comm_agree(Run *run, void *value, size_t bytes);

/* Collective. `before` may be NULL; it receives the sum over the lower ranks. */
bool comm_sum(Run *run, uint64_t term, uint64_t *total, uint64_t *before);

/* Collective. */
bool comm_least(Run *run, uint64_t own, uint64_t *least);

/* An array that every rank has on its device, and the bytes of it that this rank has filled. */
typedef struct {
    void *base;
    Span filled;
} Region;

/* A region whose items, of `size` bytes, this rank has filled in that range. */
static inline Region region_of(void *base, Span items, size_t size) {
    Region region = {base, {items.begin * size, items.end * size}};
    return region;
}

/* Collective. Fills in each region with the bytes that the other ranks have filled. */
bool comm_all_gather(Run *run, const Region *regions, int count);

/* Collective, where the transport has it. It is only queued. If the transfer then fails, the run
 * fails at its next wait, and kernels before that may read any bytes. */
bool comm_all_to_all(Run *run, const AllToAll *parts);

/* Collective, or nothing outside a rank. Copies device memory from the root to all the others. */
bool comm_broadcast(Run *run, int root, void *memory, uint64_t bytes);

static inline bool run_leads(const Run *run) {
    return !run->comm || run->comm->rank == 0;
}

/* A rank's even part of so many items. */
static inline Span comm_part_of(const Comm *comm, uint64_t items) {
    uint64_t rank = (uint64_t)comm->rank;
    Span part = {items * rank / comm->size, items * (rank + 1) / comm->size};
    return part;
}
