/* The followers' folders at start. These are for the leader, before and after it reads the graphs.
 */
#pragma once

#include "daemon/catalog/part_store.h"

/* The leader has its lock, so the followers may now open their folders and take theirs. */
bool part_folders_open(PartStore *store, Error *error);

/* Removes what was half written, and reports and counts each part that is in none of these sets.
 * Then the followers begin to fold. */
bool part_folders_survey(PartStore *store, PartSets *loaded, uint64_t *unread_files, Error *error);

extern const ClusterTask OPEN_FOLDERS_TASK;
extern const ClusterTask SURVEY_FOLDERS_TASK;
