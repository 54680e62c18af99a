/* Around a huge hub, distances say little: nearly every vertex is close to both ends by way of the
 * hub. But a simple path passes the hub only before a vertex or only after it. */
#pragma once

#include "engine/algorithms/listing/path_search.h"

/* For each vertex, a lower bound on the edges of a simple path between the ends that passes it, or
 * NO_INDEX if there is no such path. For memory_free. It is NULL, with no error, if the graph has
 * no huge hub. */
uint32_t *bound_lengths_by_hubs(Run *host, const SearchedGraph *graph, uint32_t source,
                                uint32_t target);
