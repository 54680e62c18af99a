/* Keeps what the catalog holds in the data directory. The caller sees to it that changes to one
 * name take turns. */
#pragma once

#include "daemon/catalog/catalog.h"
#include "engine/graph/change.h"

typedef struct Disk Disk;

/* Makes what is missing, and takes the lock. `max_bytes` is 0 for no ceiling. */
Disk *disk_open(const char *path, uint64_t max_bytes, Error *error);
void disk_close(Disk *disk);
void disk_stop_folding(Disk *disk);

/* Offers each graph and vector to `accept`. A file that cannot be used is reported, and does not
 * stop the others. Then folding begins. */
typedef bool Acceptor(void *context, Graph *graph, Error *error);
bool disk_restore(Disk *disk, Engine *engine, const Log *log, Acceptor *accept, void *context,
                  Error *error);

/* Unless it `replaces` a graph that is being served, it overwrites no file. */
bool disk_save(Disk *disk, Run *run, const Graph *graph, bool replaces);

/* Keeps `next`, which the change made of the version that is stored, as a record if it can. */
bool disk_save_change(Disk *disk, Run *run, Graph *next, const Change *change);

bool disk_remove(Disk *disk, const Graph *graph, Error *error);

/* Writes a byte in each folder, to see whether it can. */
bool disk_check_writable(const Disk *disk, Error *error);

DiskUse disk_use(const Disk *disk);
