/* A job on several devices runs the same code once on each. Each of those runs is a rank.
 *
 * The functions marked "collective" must be called by all ranks, in the same order, and so never
 * while deriving something, since one rank may have it cached. A rank may fail at any point and
 * just return: the others then fail in their next collective, with its error. */
#pragma once

#include "engine/matrix/view.h"

typedef struct Rank Rank;

enum { NOTE_BYTES = 160, MAX_REGIONS = 3 };

typedef struct {
    bool is_finished;
    Error error;
    char note[NOTE_BYTES];
} Seat;

/* Where the ranks meet, for one job after another. It may lie in memory that processes share. */
typedef struct {
    int count;
    pthread_barrier_t barrier;
    Seat seats[2][MAX_DEVICES];   /* Used in turn, so that one barrier a round is enough. */
    uint64_t rounds[MAX_DEVICES]; /* Each rank counts its own. */
    bool has_fault; /* Atomic. Tells ranks that are waiting for a transfer to give it up. */
} Meeting;

/* An array that every rank has on its device, and the bytes of it that this rank has filled. */
typedef struct {
    void *base;
    Span filled;
} Region;

/* One rank's side of an all-gather. */
typedef struct {
    Device *device;
    int count;
    Region regions[MAX_REGIONS];
} Offer;

/* How device memory travels between ranks. Both entries are collective. */
typedef struct {
    const char *name;
    /* False if it cannot serve these ranks, with the rank's `fallback` set or the run failed.
     * NULL if there is nothing to open. */
    bool (*open)(Run *run);
    /* Returns once the data has arrived and no other rank reads this one's memory. It may return
     * false with no error if another rank has failed. */
    bool (*all_gather)(Run *run, const Offer *offers);
} Collectives;

/* Between devices of one process and one back end. */
extern const Collectives DEVICE_COPIES;

/* What a rank did, for the job's report. */
typedef struct {
    int device;
    uint64_t work;
    uint64_t received_bytes;
    uint64_t shard_bytes_moved[COMPONENT_COUNT];
} RankAccount;

enum { FALLBACK_BYTES = 200 };

struct Rank {
    int number;
    int count;
    Meeting *meeting;
    bool has_left; /* The ranks have parted, and meet no more. */

    const Collectives *collectives;
    void *link;                    /* The collectives' own. */
    char fallback[FALLBACK_BYTES]; /* Why the preferred collectives are not in use. */

    Run host; /* See staging_run. */
    RankAccount account;
};

bool meeting_open(Meeting *meeting, int count, Error *error);
void meeting_close(Meeting *meeting);

/* Collective. Makes the run a rank, which uses device copies unless `preferred` opens. Call
 * rank_end also if it fails. */
bool rank_begin(Run *run, Rank *rank, Meeting *meeting, int number, const Collectives *preferred);

/* Collective. Whether every rank has succeeded. */
bool rank_end(Run *run);

/* Collective. Gives every rank's note of `bytes`, at most NOTE_BYTES, in `notes`. This is also
 * where the ranks agree on a failure, a cancellation or a timeout. */
bool rank_exchange(Run *run, const void *note, void *notes, size_t bytes);

/* Collective, or nothing outside a rank. Gives all ranks the first one's value, on the host. */
bool rank_agree(Run *run, void *value, size_t bytes);

/* Collective. `before` may be NULL; it receives the sum over the lower ranks. */
bool rank_sum(Run *run, uint64_t term, uint64_t *total, uint64_t *before);

/* Collective. Fills in each region with the bytes that the other ranks have filled. */
bool rank_all_gather(Run *run, const Region *regions, int count);

/* Collective, or nothing outside a rank. Copies device memory from the root to all the others. */
bool rank_broadcast(Run *run, int root, void *memory, uint64_t bytes);

/* Where to work on a whole graph that will be split: on the host, so that no device holds it. */
static inline Run *staging_run(Run *run) {
    return run->rank ? &run->rank->host : run;
}

/* Lets the run read what staging_run has made. */
static inline bool staging_share(Run *run, Matrix *matrix) {
    return !run->rank || matrix_share(&run->rank->host, matrix);
}

static inline bool run_leads(const Run *run) {
    return !run->rank || run->rank->number == 0;
}

/* A rank's even part of so many items. */
static inline Span rank_part_of(const Rank *rank, uint64_t items) {
    uint64_t number = (uint64_t)rank->number;
    Span part = {items * number / rank->count, items * (number + 1) / rank->count};
    return part;
}

/* A region whose items, of `size` bytes, this rank has filled in that range. */
static inline Region region_of(void *base, Span items, size_t size) {
    Region region = {base, {items.begin * size, items.end * size}};
    return region;
}
