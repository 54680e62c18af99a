/* Finding the vertices that a request names, some of which the graph may lack. */
#pragma once

#include "engine/graph/ids.h"

typedef enum { MISSING_ERROR, MISSING_SKIP, MISSING_COUNT } Missing;

extern const char *const MISSING_NAMES[MISSING_COUNT];

/* The index of an id, or fails with STATUS_UNKNOWN_ID, naming `field` and the id. */
bool find_vertex(Run *run, const Ids *ids, Id id, const char *field, uint32_t *index);

/* The same, but an id that is skipped gives NO_INDEX. */
bool find_or_skip(Run *run, const Ids *ids, Id id, const char *field, Missing missing,
                  uint32_t *index);

/* The `count` distinct indices of a list, ascending, for memory_free. */
uint32_t *find_vertices(Run *run, const Ids *ids, IdList list, const char *field, Missing missing,
                        uint32_t *count);
