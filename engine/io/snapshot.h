/* The file in which a graph or vector is kept on disk: versioned, checksummed, and read back with
 * no parsing. Both directions need a run on the host. */
#pragma once

#include "engine/graph/graph.h"

/* The size of the file that snapshot_write makes. */
uint64_t snapshot_bytes(const Graph *graph);

/* Writes to an empty file, and does not sync. A full disk is STATUS_NO_SPACE. */
bool snapshot_write(Run *run, const Graph *graph, int descriptor);

/* The arrays and ids of the snapshots read so far. Graphs that shared these when they were stored
 * must share them again, or they would outgrow the memory that held them. A zeroed one is empty. */
typedef struct {
    void *by_fingerprint;
} DedupTable;

void dedup_free(DedupTable *dedup);

/* A damaged file is STATUS_BAD_FILE; one that needs a newer release is STATUS_CONFLICT. `dedup` may
 * be NULL. */
Graph *snapshot_read(Run *run, int descriptor, DedupTable *dedup);
