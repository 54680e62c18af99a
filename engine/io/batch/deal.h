/* A list of batches that is dealt out among the processes of a cluster as it grows. The leader
 * keeps every batch's counts and notes, and one process, its holder, keeps its arrays.
 *
 * Each step is a short task of its own, so the processes are free while a file is awaited. */
#pragma once

#include "engine/comm/exchange.h"
#include "engine/io/batch/batch.h"

enum { DEALING_RANK = 0, MAX_DEALT_COLUMNS = 3 };

typedef enum {
    DEAL_GIVE,    /* A batch goes to its holder. */
    DEAL_LEND,    /* A copy of it comes back. */
    DEAL_PEEK,    /* Some bytes of it do. */
    DEAL_DROP,    /* The load has ended. */
    DEAL_READ,    /* Each process reads a share of a file. */
    DEAL_RESOLVE, /* They agree on the ids. */
    DEAL_BUILD,   /* They make the graph. */
} DealStep;

/* A batch without its arrays. Its pointers mean nothing in another process. */
typedef struct {
    uint64_t count;
    int column_count;
    Column columns[MAX_DEALT_COLUMNS];
} BatchOutline;

typedef struct {
    DealStep step;
    uint64_t key; /* Of the list. */

    /* Of the batch that is given or lent. */
    BatchPlace place;
    BatchOutline outline;
    Span bytes; /* To peek at. */
} DealRequest;

/* The leader's side of a step. */
typedef void DealLead(Run *run, const DealRequest *request, void *context);

/* What the daemon lends to a load that may be distributed. */
struct Dealer {
    int processes;
    uint64_t least_entries; /* A load of fewer stays whole in the leader. */

    /* Runs one task: `lead` here, and deal_follow in each other process. */
    bool (*ask)(Run *run, const DealRequest *request, DealLead *lead, void *context);

    /* Collective, within such a task. `pass` and `broadcast` send a whole graph. */
    bool (*pass)(Run *run, int from, int to, Graph *graph, Graph **received);
    Graph *(*broadcast)(Run *run, Graph *graph);
    bool (*adopt)(Run *run, Graph *distributed);

    /* Opens a FileOrigin in this process. */
    Graph *(*import)(Run *run, const char *root, const char *team, const char *path,
                     FileLoader *load, const void *options);
};

typedef struct Deal Deal;

/* Dealing starts once the closed batches have `least_rows` rows. Lists of vertices do not count.
 * The list stays where it is, and outlives the deal. */
Deal *deal_create(Run *run, const Dealer *dealer, BatchList *list, uint64_t least_rows);

/* Also frees what the other processes hold. Takes NULL. */
void deal_free(Deal *deal);

/* Both take NULL. */
bool deal_has_begun(const Deal *deal);
bool deal_closed_batches(Deal *deal);

/* Starts dealing now, however few the rows. */
void deal_begin(Deal *deal);

/* Leaves the batches that are in the list now where they are, and takes them for closed. */
void deal_accept_places(Deal *deal);

/* Brings a batch's arrays here, until the next batch is borrowed. If that fails, so does the run,
 * and the batch is left empty. With a deal that has begun, one thread at a time may call it. */
Batch *deal_borrow(Deal *deal, Batch *batch, bool to_change);

/* From a batch that is one column of bytes. Many threads may call it at once. */
bool deal_copy_bytes(const Deal *deal, const Batch *batch, Span bytes, void *destination);

/* Runs one of the later steps, with every batch back at its holder. */
bool deal_step(Deal *deal, DealStep step, DealLead *lead, void *context);

/* In a step that ends the deal in every process. */
void deal_note_end(Deal *deal);

BatchOutline batch_outline(const Batch *batch);

/* Appends a batch that has no arrays. */
Batch *batch_list_add_outline(Run *run, BatchList *list, const BatchOutline *outline);

/* A follower's side of DEAL_GIVE, DEAL_LEND and DEAL_PEEK. `held` is its own batches, by slot. */
void deal_follow_batch(Run *run, const DealRequest *request, BatchList *held);
