#include "daemon/tasks.h"

#include "daemon/catalog/dealing.h"
#include "daemon/catalog/part_change.h"
#include "daemon/catalog/part_folders.h"
#include "daemon/catalog/part_restore.h"
#include "daemon/service/cluster_jobs.h"
#include "daemon/service/part_counts.h"
#include "daemon/service/part_entries.h"
#include "daemon/work/generation.h"

const ClusterTask *const CLUSTER_TASKS[] = {
    &DEAL_TASK,         &GENERATE_TASK,       &SELECT_ENTRIES_TASK,
    &SEND_ENTRIES_TASK, &DROP_ENTRIES_TASK,   &PROFILE_TASK,
    &LINE_LENGTHS_TASK, &PUBLISH_PARTS_TASK,  &PATCH_PARTS_TASK,
    &LOG_PARTS_TASK,    &DISCARD_PARTS_TASK,  &OPEN_FOLDERS_TASK,
    &READ_PARTS_TASK,   &SURVEY_FOLDERS_TASK, &JOB_TASK,
    &GATHER_TASK,       &PREFETCH_TASK,       NULL,
};
