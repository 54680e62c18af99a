/* The linear algebra jobs: mxm, spmv, ewise and copy. */
#pragma once

#include "engine/job/result.h"

/* The type that the job computes in. */
Type linear_type(const Job *job);

/* Fills in a zeroed result. On failure the caller frees what is in it. */
bool linear_run(Run *run, const Job *job, Result *result);
