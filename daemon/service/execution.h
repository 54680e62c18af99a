/* A job's way from its placement to its document. Only jobs.c and execution.c include this. */
#pragma once

#include "daemon/service/jobs.h"

/* Fills in the placement and the task. */
bool execution_prepare(JobRecord *job, Error *error);

/* Of a job under way. The caller holds the table's lock. */
JobReport execution_report(const JobRecord *job);

/* What the table does for a running job. Publishing gives up the task's reference. */
void job_move(JobRecord *job, const Placement *placement);
void job_set_call(JobRecord *job, OperationCall call);
bool job_claim_quota(JobRecord *job, Error *error); /* For its result, if that is to be kept. */
void job_publish(JobRecord *job);
