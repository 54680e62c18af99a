#pragma once

#include "engine/graph/change.h"
#include "engine/graph/edges.h"

/* The change that a request's lists ask of a graph. The caller cleans it up, also on failure. It
 * needs a run on the host. */
bool change_from_lists(Run *run, const Graph *graph, EdgeList add, EdgeList remove,
                       Duplicates duplicates, Change *change);
