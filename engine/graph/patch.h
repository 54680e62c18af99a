#pragma once

#include "engine/graph/change.h"

/* change_apply for a graph, once the change is known to suit it. */
Graph *graph_patch(Run *run, const Graph *graph, const Change *change);

/* Merges a patched version on the host now, and does nothing if that fails. */
void graph_merge_if_there_is_room(Engine *engine, const Graph *graph);
