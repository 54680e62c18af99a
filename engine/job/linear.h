/* The linear algebra jobs. Each fills in a zeroed result, which the caller frees on failure. */
#pragma once

#include "engine/job/result.h"

/* mxm and spmv. */
bool product_run(Run *run, const Job *job, Result *result);

/* ewise and copy. */
bool elementwise_run(Run *run, const Job *job, Result *result);
