#pragma once

#include "daemon/process/config.h"
#include "daemon/process/log.h"

/* The life of each process of a cluster but the first. True if the leader has stopped it. */
bool follower_run(const Config *config, const Log *log, Error *error);
