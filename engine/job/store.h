#pragma once

#include "engine/job/result.h"

/* A job's whole result, unless it is one number, as a graph or vector fit for the catalog. */
Graph *result_store(Run *run, const Job *job, const Result *result);
