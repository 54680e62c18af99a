/* Reading the data directory at start. */
#pragma once

#include "daemon/catalog/directory.h"
#include "engine/io/snapshot.h"

typedef struct {
    Directory *directory;
    Engine *engine;
    const Log *log;
    bool (*accept)(void *context, Graph *graph, const SnapshotLog *log, Error *error);
    void *context;
    uint64_t unread_files; /* Counted as it goes. */
} Restore;

/* Offers all that is stored to `accept`. A file that cannot be used is reported, and does not stop
 * the others. */
bool restore_directory(Restore *restore, Error *error);
