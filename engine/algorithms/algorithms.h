/* The graph algorithms, as the job layer calls them. */
#pragma once

#include "engine/job/result.h"

/* What the scheduler needs to know of a job. */
typedef struct {
    double work;            /* In entries read, so that it compares with an SpMV's. */
    double steps;           /* Rounds that each wait for the device. */
    uint64_t scratch_bytes; /* Beyond the graph itself, the result included. */
    bool reads_values;
} AlgorithmCost;

/* Constant time, on any thread. */
AlgorithmCost algorithm_cost(const Job *job);

/* Fills in a zeroed result, for a job that passed job_check. On failure the caller frees what is in
 * it. */
bool algorithm_run(Run *run, const Job *job, Result *result);
