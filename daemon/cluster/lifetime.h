/* Starting and stopping a cluster. Every process calls these, in this order, and none of them does
 * anything without --cluster. */
#pragma once

#include "daemon/cluster/cluster.h"
#include "daemon/process/log.h"
#include "daemon/process/node.h"

/* Waits for the other processes. It comes before any thread that computes is started. */
bool cluster_join(const Config *config, const Log *log, Error *error);

Neighbours cluster_neighbours(void);

/* Waits until all have an engine. The leader may then run the tasks, which end with NULL. */
bool cluster_open(Engine *engine, const ClusterTask *const *tasks, Error *error);

/* For a follower: runs tasks until the leader closes the cluster, or something fails for good. */
bool cluster_follow(Catalog *catalog, Error *error);

/* Fails once a process has been lost. Any thread may call these two. */
bool cluster_check(Error *error);

/* Whether a follower has had SIGTERM or SIGINT. */
bool cluster_is_asked_to_stop(void);

/* After the last task, and before the engine goes. In the leader it stops the followers. */
void cluster_close(void);

/* Tells MPI, if all the processes have stopped together. Otherwise the launcher takes this one's
 * exit for a failure, and ends the others. */
void cluster_leave(void);
