/* Distributed graphs in the data directory. The leader's part is graphs/NAME.snapshot, and follower
 * K's is parts/K/NAME.SET.snapshot, in a directory that is shared or its own. The files that were
 * written together are a *set*, whose number the leader's file gives.
 *
 * The leader's file alone says which version is stored. The followers write and sync first: a new
 * set beside the old one, or a record at the end of their files. The leader's rename, or its own
 * record, then commits the change. */
#pragma once

#include "daemon/catalog/disk.h"
#include "daemon/catalog/part_sets.h"

typedef struct PartStore {
    Engine *engine;
    const Config *config;
    const Log *log;
    Disk *disk;        /* NULL with no data directory, and in a follower until the leader starts. */
    Discards discards; /* The leader's. */
} PartStore;

PartStore *catalog_part_store(Catalog *catalog);

/* cluster_run, which a daemon of one process may call too. The run then has no communicator. */
bool run_in_every_process(Run *run, const ClusterTask *task, const void *message, size_t bytes,
                          void *context);

/* For the leader, and of anything in the catalog, distributed or not, with or without a disk.
 * `current` is what the graph replaces and `change` what made it of that, and each may be NULL. */
bool part_store_save(PartStore *store, Run *run, Graph *graph, const Graph *current,
                     const Change *change);
bool part_store_remove(PartStore *store, const Graph *graph, Error *error);

extern const ClusterTask PUBLISH_PARTS_TASK;
extern const ClusterTask LOG_PARTS_TASK;
