#include "daemon/tasks.h"

#include "daemon/service/cluster_jobs.h"

const ClusterTask *const CLUSTER_TASKS[] = {
    &JOB_TASK,
    &GATHER_TASK,
    &PREFETCH_TASK,
    NULL,
};
