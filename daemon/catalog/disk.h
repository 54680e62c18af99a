/* Keeps what the catalog holds in the data directory. The caller sees to it that changes to one
 * name take turns. */
#pragma once

#include "daemon/catalog/directory.h"
#include "engine/io/snapshot.h"

typedef struct Disk Disk;

/* As directory_open. */
Disk *disk_open(const char *path, int rank, uint64_t max_bytes, Error *error);
void disk_close(Disk *disk);
void disk_stop_folding(Disk *disk);

Directory *disk_directory(Disk *disk);

/* At start: the graph has been read from its file, and is what the file's later records follow. */
void disk_adopt(Disk *disk, Graph *graph, const SnapshotLog *log);

/* All has been read that can be. Folding begins. */
bool disk_begin_serving(Disk *disk, Engine *engine, const Log *log, uint64_t unread_files,
                        Error *error);

/* Unless it `replaces` a graph that is being served, it overwrites no file. */
bool disk_save(Disk *disk, Run *run, const Graph *graph, bool replaces);

/* Keeps `next`, which the change made of the version that is stored, as a record if it can. */
bool disk_save_change(Disk *disk, Run *run, Graph *next, const Change *change);

/* The same in two steps, for a follower. The file can still give `current` until the change is
 * confirmed. Whichever call follows must come before the next change. */
bool disk_prepare_change(Disk *disk, Run *run, const Graph *current, const Graph *next,
                         const Change *change);
void disk_confirm_change(Disk *disk, Graph *next, const Change *change);
void disk_withdraw_change(Disk *disk, const Graph *next, const Change *change);

bool disk_remove(Disk *disk, Kind kind, const char *stem, Error *error);

/* Writes a byte in each folder, to see whether it can. */
bool disk_check_writable(const Disk *disk, Error *error);

DiskUse disk_use(const Disk *disk);
