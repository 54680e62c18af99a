/* Getting rid of the followers' files that no graph needs. A missing leader's file does not show
 * that, since the leader may have been given the wrong directory. So before a set is written or
 * given up, the leader marks it with an empty graphs/NAME.SET.doubt, and only a marked set that the
 * leader's file does not name is ever discarded. */
#pragma once

#include <sys/queue.h>

#include "daemon/catalog/directory.h"
#include "daemon/cluster/cluster.h"

#define DOUBT ".doubt"

typedef struct PartStore PartStore;

typedef struct {
    char name[MAX_NAME_LENGTH + 1];
    uint64_t number; /* 0 for no set, with which the functions below do nothing. */
} PartSet;

/* Takes NULL. */
PartSet part_set_of(const Graph *graph);

typedef struct {
    PartSet *items; /* Free it with free. */
    size_t count;
} PartSets;

bool part_sets_add(PartSets *sets, PartSet set, Error *error);

/* Whether `file` is a set's, with that suffix. */
bool part_set_parse(const char *file, const char *suffix, PartSet *set);

/* "parts/K/NAME.SET" and the suffix, from the directory's root. */
FileName part_set_path(const PartSet *set, int part, const char *suffix);

bool part_set_doubt(const Directory *directory, const PartSet *set, Error *error);

/* Takes the mark off or discards the set, as the leader's file has it. The caller has the name to
 * itself. Whatever is left undone is done at the next start. */
void part_set_settle(PartStore *store, const PartSet *set);

/* The same for all that are marked. */
bool part_sets_settle_all(PartStore *store, Error *error);

/* Once the daemon serves, a thread discards, so that no reply waits behind a running job for it. */
typedef struct {
    pthread_t thread;
    bool is_running;
    RunControl control;

    pthread_mutex_t lock; /* Guards the queue. */
    pthread_cond_t changed;
    STAILQ_HEAD(, Discard) queue;
} Discards;

void discards_init(Discards *discards);
bool discards_start(PartStore *store, Error *error);
void discards_stop(Discards *discards);
void discards_destroy(Discards *discards);

extern const ClusterTask DISCARD_PARTS_TASK;
