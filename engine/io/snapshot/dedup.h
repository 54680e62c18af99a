/* Finding, among the snapshots read so far, an array or the ids that a file holds. A match is
 * compared byte for byte, with no memory taken for it. */
#pragma once

#include "engine/io/snapshot.h"
#include "engine/io/snapshot/format.h"

/* What tells most contents apart. */
typedef struct {
    uint64_t kind;
    uint64_t bytes;
    uint64_t mark; /* The last array's checksum, or the first id of a range. */
} Fingerprint;

typedef struct DedupEntry {
    Fingerprint fingerprint; /* First, so that it is a key for the rest. */
    Ids *ids;
    Buffer *buffer;
    Buffer *row_hash;           /* Of a row list. */
    struct DedupEntry *next;    /* With the same fingerprint. */
    struct DedupEntry *earlier; /* In the order of adding. */
} DedupEntry;

/* `array` is a component's. */
Fingerprint fingerprint_of_ids(const SnapshotFile *file, const SnapshotHeader *header, int set);
Fingerprint fingerprint_of_component(const SnapshotFile *file, const SnapshotHeader *header,
                                     int array);

/* NULL if there is none, or `dedup` is. Both lend what they find. Ids have two places. */
Ids *dedup_find_ids(const DedupTable *dedup, const SnapshotFile *file, const Place *places,
                    Fingerprint fingerprint);
const DedupEntry *dedup_find_component(const DedupTable *dedup, const SnapshotFile *file,
                                       Place place, Fingerprint fingerprint);

/* Retains what the entry points to. */
bool dedup_add(Run *run, DedupTable *dedup, DedupEntry entry);

/* Lets go of what was added since `mark` was the latest. `dedup` may be NULL. */
void dedup_forget_since(DedupTable *dedup, DedupEntry *mark);
