#pragma once

#include "engine/graph/change.h"

/* change_apply for a graph, once the change is known to suit it. */
Graph *graph_patch(Run *run, const Graph *graph, const Change *change);
