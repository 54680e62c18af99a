/* Reading the vertices that a request names, some of which the graph may lack. */
#pragma once

#include "engine/algorithms/shared/record.h"

typedef enum { MISSING_ERROR, MISSING_SKIP, MISSING_COUNT } Missing;

extern const char *const MISSING_NAMES[MISSING_COUNT];

/* find_vertex, but an id that is skipped gives NO_INDEX. */
bool find_or_skip(Run *run, const Ids *ids, Id id, const char *field, Missing missing,
                  uint32_t *index);

/* A shared, compressed pattern with an entry for each pair of ids. It is built on the host whatever
 * the run's device. */
Matrix *pattern_of_pairs(Run *run, Ids *ids, IdList pairs, const char *field, Missing missing);
