/* Finding many ids at once, on a run's threads. */
#pragma once

#include "engine/cpu/support/parts.h"
#include "engine/graph/ids.h"

/* Writes the index of each of the split's items of `wanted`, or NO_INDEX, and counts the latter. */
bool ids_find_each(Run *run, Split split, const Ids *ids, const Id *wanted, uint32_t *indices,
                   uint64_t *missing);
