/* What a change does to a graph's vertices, and to each of its entries. For patch.c. */
#pragma once

#include "engine/graph/change.h"
#include "engine/matrix/delta_search.h"

/* The rows or the columns of the next version. */
typedef struct {
    Ids *ids;
    uint32_t *inserted_at;
    Insertions inserted; /* The same, with its count. */
} Axis;

typedef struct {
    Axis rows;
    Axis cols;
    Span own_rows;  /* Those that are edited: all, unless the graph is a part. */
    Delta *delta;   /* Only edits that change something. */
    uint64_t added; /* Edges. */
    uint64_t removed;
    int64_t loops_gained;
} Edits;

/* `origin` describes the graph's matrix, and `current` searches it. The caller frees `edits`, which
 * starts zeroed. */
bool edits_of_change(Run *run, const Graph *graph, const Change *change, DeltaOrigin origin,
                     const DeltaSearch *current, Edits *edits);
void edits_free(Edits *edits);
