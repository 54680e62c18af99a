/* A patch of a distributed graph. Every process gets the whole change, since all of them hold the
 * ids, and edits its own rows. */
#pragma once

#include "daemon/cluster/cluster.h"
#include "engine/graph/change.h"

/* For the leader: change_apply in every process. */
Graph *change_apply_to_parts(Run *run, const Graph *current, const Change *change);

/* Collective. Gives every process the leader's change. The followers pass NULL. */
bool change_broadcast(Run *run, const Change *given, Change *change);

extern const ClusterTask PATCH_PARTS_TASK;
