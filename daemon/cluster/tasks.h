/* How tasks reach the followers. For this folder alone. */
#pragma once

#include "daemon/cluster/cluster.h"

bool tasks_open(Engine *engine, const ClusterTask *const *tasks, Error *error);

/* True once the leader has ended the tasks. */
bool tasks_follow(Catalog *catalog, Error *error);

/* True in a leader that has let its followers go. */
bool tasks_close(void);
