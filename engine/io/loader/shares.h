/* Reading a file in all the processes of a cluster at once, each a share of it. A follower runs the
 * same reader as the leader, which tells it the same of the file's head, up to the rows.
 *
 * This is only a short cut. If a process lacks the file, or any share has a fault, all the shares
 * are dropped and the leader reads on alone. So a refusal is always that of one process. */
#pragma once

#include "engine/io/loader/loader.h"

struct FileShare {
    int process;
    int processes;
    uint64_t from; /* Where the leader had come to, in the reader's own terms. */

    uint64_t fingerprint; /* Of the leader's files. */
    BatchList batches;    /* What a follower has read, with the dictionaries of its ids. */
    Dictionary *dictionaries[SIDE_COUNT];
    bool is_read;
};

/* Adds the share's batches to the loader. */
typedef bool ShareReader(void *context, const FileShare *share);

/* For the leader: whether other processes could read this file, if the graph is distributed. */
bool loader_may_share(const Loader *loader);

/* True if the loader now has the batches of all the shares, in order. Otherwise it is as it was,
 * and the run may have failed. */
bool loader_read_shares(Loader *loader, uint64_t from, ShareReader *read, void *context);

/* For a loader whose options have a `share`. It returns false, which ends the reading. */
bool loader_read_own_share(Loader *loader, ShareReader *read, void *context);

/* A follower's side of loader_read_shares. `held` gains the batches. */
void loader_follow_reading(Loader *held);
