/* Finding, among the snapshots read so far, the array or the ids that a file holds next. A match is
 * compared byte for byte and read past, with no memory taken for it. */
#pragma once

#include "engine/io/snapshot.h"
#include "engine/io/snapshot/format.h"

/* What tells most contents apart. */
typedef struct {
    uint64_t kind;
    uint64_t bytes;
    uint64_t mark; /* The first section's checksum, or the first id of a range. */
} Fingerprint;

typedef struct DedupEntry {
    Fingerprint fingerprint; /* First, so that it is a key for the rest. */
    Ids *ids;
    Buffer *buffer;
    Buffer *row_hash; /* Of a row list. */
    struct DedupEntry *next;
} DedupEntry;

/* Of what the file holds next. */
Fingerprint fingerprint_of_ids(const Sections *file, const StoredIds *stored);
Fingerprint fingerprint_of_component(const Sections *file, const SnapshotHeader *header,
                                     Component component);

/* NULL if there is none, or `dedup` is. Both lend what they find. */
Ids *dedup_find_ids(const DedupTable *dedup, Sections *file, Fingerprint fingerprint);
const DedupEntry *dedup_find_component(const DedupTable *dedup, Sections *file,
                                       Fingerprint fingerprint);

/* Retains what the entry points to. */
bool dedup_add(Run *run, DedupTable *dedup, DedupEntry entry);
