/* The linear algebra jobs: mxm, spmv, ewise and copy. */
#pragma once

#include "engine/job/result.h"

/* A graph earns an SpMV plan on this use. */
enum { USES_BEFORE_PLANNING = 3 };

/* The type that the job computes in. */
Type linear_type(const Job *job);

/* Fills in a zeroed result. On failure the caller frees what is in it. */
bool linear_run(Run *run, const Job *job, Result *result);
