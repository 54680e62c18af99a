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
} Likeness;

typedef struct Twin {
    Likeness likeness; /* First, so that it is a key for the rest. */
    Ids *ids;
    Buffer *buffer;
    Buffer *row_hash; /* Of a row list. */
    struct Twin *next;
} Twin;

/* Of what the file holds next. */
Likeness likeness_of_ids(const Sections *file, const StoredIds *stored);
Likeness likeness_of_component(const Sections *file, const Header *header, Component component);

/* NULL if there is none, or `twins` is. Both lend what they find. */
Ids *twins_find_ids(const Twins *twins, Sections *file, Likeness likeness);
const Twin *twins_find_component(const Twins *twins, Sections *file, Likeness likeness);

/* Retains what the twin points to. */
bool twins_add(Run *run, Twins *twins, Twin twin);
