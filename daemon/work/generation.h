/* Where a graph is generated. */
#pragma once

#include "daemon/cluster/cluster.h"
#include "daemon/work/workers.h"
#include "proto/request/graph.h"

/* Blocks until the graph is made, on a device's worker or else in `host`, a run on the host. */
Graph *generate_graph(Workers *workers, Run *host, const GraphRequest *parsed, const char *team);

extern const ClusterTask GENERATE_TASK;
