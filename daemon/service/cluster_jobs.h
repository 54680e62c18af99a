/* Work on distributed graphs. The leader calls these on a worker. */
#pragma once

#include "daemon/cluster/cluster.h"
#include "engine/schedule/usage.h"
#include "proto/request/job.h"

extern const ClusterTask JOB_TASK, GATHER_TASK, PREFETCH_TASK;

/* Runs the job in every process, on its part. Each follower reads the request for itself, and is
 * sent the operands that are not distributed. The outcome is as job_execute's. */
bool cluster_execute(Run *run, History *history, const Request *request, const JobRequest *parsed,
                     Outcome *outcome);

/* Gathers the job's distributed graphs to the leader, and gives the same call on those. `gathered`
 * starts zeroed, and owns all that. The run is on the host. */
bool cluster_gather(Run *run, const Request *request, const JobRequest *parsed, Request *gathered,
                    OperationCall *call);

/* graph_prefetch of each process's part. The bytes moved are summed. */
bool cluster_prefetch(Run *run, Graph *graph, unsigned components, Hold hold, Outcome *outcome);
