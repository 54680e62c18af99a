#pragma once

#include "engine/call/operation.h"

/* call_run for a call that every process of a cluster makes, such as a step of a program. It runs
 * on parts if it reads any, and otherwise in each process alone. Where the outcome could depend on
 * the timing of threads, all then take the first process's, so that they stay in step. */
bool call_run_in_step(Run *run, OperationCall call, OperationInput input, Result *result);
