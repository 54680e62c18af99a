/* Counts of a graph's entries. If it is distributed, each process counts its part, and the leader
 * adds them up. The run is on the host. */
#pragma once

#include "daemon/cluster/cluster.h"
#include "engine/graph/graph.h"
#include "engine/graph/profile.h"

/* Free it with memory_free. */
Profile *graph_profile(Run *run, const Graph *graph);

/* A full int64 vector of the entries in each row, or in each column. */
Matrix *graph_line_lengths(Run *run, const Graph *graph, bool by_col);

extern const ClusterTask PROFILE_TASK;
extern const ClusterTask LINE_LENGTHS_TASK;
