/* A dense array's zeros are entries, as products need, but are seldom meant as edges. A graph that
 * has them is marked, and so is what is made from it, for as long as any zero is left. */
#pragma once

#include "engine/graph/graph.h"
#include "engine/matrix/view.h"

/* The load fact that marks a graph. */
#define ARRAY_ZEROS_FACT "array_zeros"

bool graph_has_array_zeros(const Graph *graph);

/* Of a view on the host. */
bool view_has_zero(const View *view);

/* Marks or clears `made`, which no other thread sees yet, if `source` (or NULL) is marked. It is
 * collective if `made` is distributed. */
bool graph_inherit_array_zeros(Run *host, Graph *made, const Graph *source);
