/* How a patched matrix comes to be wherever it is read. Its components are deferred buffers, and
 * this is their recipe: for each, an older copy on the host, perhaps one on each device, and the
 * deltas since. It refers to no older version, so a series of patches leaves no chain behind. */
#pragma once

#include "engine/matrix/delta_search.h"

typedef struct Revision Revision;

/* Begins the version after a shared, compressed matrix. `previous` is the revision that made that,
 * or NULL. This and revision_finish need a run on the host. */
Revision *revision_begin(Run *run, Matrix *current, Revision *previous);

/* Of the current matrix, until the revision is finished. */
DeltaSearch revision_search(const Revision *revision);

/* Gives the next matrix its components. It is private, with its entries counted and the width of
 * its offsets set. The rows of a hypersparse current matrix are merged at once. */
bool revision_finish(Run *run, Revision *revision, Delta *delta, bool has_values, Matrix *next);

/* Whether the host's deltas have grown to where it is better to merge them than to keep them. */
bool revision_is_due(Revision *revision);

/* Both take NULL. */
Revision *revision_retain(Revision *revision);
void revision_release(Revision *revision);

static inline void revision_cleanup(Revision **variable) {
    revision_release(*variable);
}

#define SCOPED_REVISION CLEANUP(revision_cleanup) Revision
