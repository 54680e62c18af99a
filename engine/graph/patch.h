#pragma once

#include "engine/graph/edges.h"
#include "engine/graph/graph.h"

/* The next version of a graph. Removes first. */
Graph *graph_patch(Run *run, const Graph *graph, EdgeList add, EdgeList remove);
