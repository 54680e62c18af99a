/* The product of a graph and an array of several columns, as one SpMV for each. */
#pragma once

#include "engine/job/dense.h"
#include "proto/request/job.h"

/* Like job_execute. The job's x holds all the columns, and the dense result is row after row. */
bool execute_by_column(Run *run, const JobRequest *parsed, Outcome *outcome, Dense *dense);
