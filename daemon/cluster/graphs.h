/* Graphs in a task: naming a distributed one, and sending a whole one. */
#pragma once

#include "daemon/cluster/cluster.h"
#include "engine/graph/graph.h"

/* Collective. Makes the processes' parts one distributed graph, by giving them the same
 * `cluster_key`, which is what names the graph in a message. Call it for each new graph or version,
 * before other threads can see it. A follower then keeps its part for as long as the leader's
 * lives, in a catalog or not: so a queued job still finds a version that has been replaced. */
bool cluster_adopt(Run *run, Graph *part);

/* In a task, and in any process: a new reference to its part. */
Graph *cluster_find(Run *run, uint64_t cluster_key);

/* Collective. Gives every process a reference to the leader's graph, vector or table, with its
 * name, version and stamp. The followers pass NULL. */
Graph *cluster_broadcast_graph(Run *run, Graph *graph);

/* Collective. The same from one process to one other, where it sets `*received`. */
bool cluster_pass_graph(Run *run, int from, int to, Graph *graph, Graph **received);
