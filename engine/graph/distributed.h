/* A graph whose matrix is distributed: engine/matrix/distribution.h. These are collective, and
 * need a run on the host. */
#pragma once

#include "engine/graph/graph.h"
#include "engine/ops/distributed.h"

/* `part` is an ordinary graph with all the ids, and the entries of this rank's rows. The result
 * retains it as its `part`, and has its ids, direction, report, name, version and stamp, but the
 * whole graph's counts. For `symmetric`, see parts_are_symmetric; an undirected graph is. */
Graph *graph_distribute(Run *run, Graph *part, const RowCuts *cuts, bool symmetric);

/* Sets `*whole`, in the first rank alone, to an ordinary graph with the same name, version and
 * stamp. If that does not fit, the status is STATUS_NO_MEMORY. */
bool graph_gather(Run *run, Graph *distributed, Graph **whole);

/* Not collective. All but the matrix and the ids, to a graph that has no labels or record yet. */
bool graph_copy_description(Run *run, Graph *to, const Graph *from);
