#pragma once

#include "engine/algorithms/listing/path_search.h"

/* Drops what hangs by one vertex from every way between the two ends, since a simple path that went
 * in could not come out. The map has each vertex that stays, and NO_INDEX for any other. */
Buffer *map_vertices_between(Run *host, const SearchedGraph *graph, uint32_t source,
                             uint32_t target);
