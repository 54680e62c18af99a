#pragma once

#include "engine/device/run.h"

/* For each vertex, the one at which Tarjan's search entered its strong component; for memory_free.
 * The rows are in host memory, and a target of NO_INDEX is no edge. */
uint32_t *find_strong_roots(Run *run, uint32_t vertices, const uint64_t *offsets,
                            const uint32_t *targets);
