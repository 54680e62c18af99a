/* Loads whose graph may be distributed among a cluster's processes. */
#pragma once

#include "daemon/cluster/cluster.h"
#include "daemon/process/config.h"
#include "engine/io/batch/deal.h"

/* Refuses distributed=true where it cannot be had. */
bool check_distributed(const Config *config, const LoadOptions *options, Error *error);

/* Gives the options a dealer if they allow one. `dealer` must last as long as the load. */
void offer_dealer(const Config *config, const Engine *engine, LoadOptions *options, Dealer *dealer);

extern const ClusterTask DEAL_TASK;
