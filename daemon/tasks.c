#include "daemon/tasks.h"

#include "daemon/catalog/dealing.h"
#include "daemon/service/cluster_jobs.h"
#include "daemon/service/part_counts.h"
#include "daemon/service/part_entries.h"
#include "daemon/work/generation.h"

const ClusterTask *const CLUSTER_TASKS[] = {
    &DEAL_TASK,
    &GENERATE_TASK,
    &SELECT_ENTRIES_TASK,
    &SEND_ENTRIES_TASK,
    &DROP_ENTRIES_TASK,
    &PROFILE_TASK,
    &LINE_LENGTHS_TASK,
    &JOB_TASK,
    &GATHER_TASK,
    &PREFETCH_TASK,
    NULL,
};
