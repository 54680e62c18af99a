/* Reading a graph that is stored in parts, by however many processes there are now. */
#pragma once

#include "daemon/catalog/part_store.h"

/* For the leader, which has read the first part. It gives a distributed graph, or a whole one if
 * there is one process. A part that no process sees is STATUS_NOT_FOUND. It is never
 * STATUS_BAD_FILE, since the first part's file is not at fault. */
Graph *parts_restore(PartStore *store, Run *run, Graph *first);

extern const ClusterTask READ_PARTS_TASK;
