/* The file in which a graph or vector is kept on disk: versioned, checksummed, and read back with
 * no parsing. Its contents are followed by a log, with a record for each later change. Both
 * directions need a run on the host. */
#pragma once

#include "engine/graph/change.h"

/* The size of the file that snapshot_write makes. */
uint64_t snapshot_bytes(const Graph *graph);

/* Writes to an empty file, and does not sync. A full disk is STATUS_NO_SPACE. */
bool snapshot_write(Run *run, const Graph *graph, int descriptor);

uint64_t snapshot_record_bytes(const Change *change);

/* Writes at `offset`, where the log ends, the change that gave `next`. It does not sync, and if it
 * fails, some of the record may be there. */
bool snapshot_append(Run *run, const Change *change, const Graph *next, int descriptor,
                     uint64_t offset);

/* The arrays and ids of the snapshots read so far. Graphs that shared these when they were stored
 * must share them again, or they would outgrow the memory that held them. A zeroed one is empty. */
typedef struct {
    void *by_fingerprint;
    struct DedupEntry *latest;
} DedupTable;

void dedup_free(DedupTable *dedup);

/* What follows a log's last whole record. */
typedef enum {
    TAIL_NONE,
    TAIL_CUT_OFF,    /* As a crash leaves it, or a copy that was taken during an append. */
    TAIL_UNREADABLE, /* As a power failure may leave it, but so may damage to the last record. */
    TAIL_UNWANTED,   /* It comes after the version that was asked for. */
} LogTail;

typedef struct {
    bool takes_records; /* Not in version 1, nor of a vector. */
    uint64_t begin;     /* Where the contents end. */
    uint64_t end;       /* Of the last whole record. */
    uint64_t records;
    uint64_t rebuilds; /* Those of them for which change_rebuilt holds. */
    LogTail tail;
} SnapshotLog;

typedef struct {
    uint64_t log_begin;    /* 0 if it has no log. */
    uint64_t indices_mark; /* The same for files whose contents have the same indices. */
    uint64_t set;          /* Graph.stored_set, if the file is a part. */
} SnapshotSurvey;

/* Reads no array. It is all zeros for a file that cannot be read. */
SnapshotSurvey snapshot_survey(Run *run, int descriptor);

/* The graph as its last whole record leaves it. A damaged file is STATUS_BAD_FILE; one that needs a
 * newer release is STATUS_CONFLICT. `dedup` and `log` may be NULL. What it gives may be only a
 * part: see graph_is_part. */
Graph *snapshot_read(Run *run, int descriptor, DedupTable *dedup, SnapshotLog *log);

/* The same, but it replays no record past this version. */
Graph *snapshot_read_until(Run *run, int descriptor, int64_t version, SnapshotLog *log);
