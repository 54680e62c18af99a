#pragma once

#include "engine/job/job.h"

/* A job's whole result, unless it is one number, as a graph or vector fit for the catalog. */
Graph *result_store(Run *run, const Job *job, const Result *result);

/* Integer labels become the values themselves, so that later jobs can compute with them. */
Matrix *spell_out_labels(Run *host, Matrix *matrix, const Ids *labels);
