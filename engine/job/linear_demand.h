/* The work and memory of mxm, spmv, ewise and copy, by the kernels that will run them. */
#pragma once

#include "engine/job/demand.h"

void add_linear_demand(const Engine *engine, const Job *job, Demand *demand);
