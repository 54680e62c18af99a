#pragma once

#include "daemon/cluster/cluster.h"

/* All that a cluster's processes do together, and then NULL. */
extern const ClusterTask *const CLUSTER_TASKS[];
