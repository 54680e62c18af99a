/* Finding and naming a cycle among pointers that lead back from each vertex to the one before it,
 * or to NO_INDEX. `before` is on the run's device. */
#pragma once

#include "engine/graph/ids.h"

/* Sets `member` to a vertex on a cycle, or to NO_INDEX if there is none. */
bool find_cycle_member(Run *run, const uint32_t *before, uint32_t vertices, uint32_t *member);

/* Fails with STATUS_INVALID and `problem`, followed by the cycle from its smallest id. */
bool refuse_cycle(Run *run, const uint32_t *before, const Ids *ids, uint32_t member,
                  const char *problem);
