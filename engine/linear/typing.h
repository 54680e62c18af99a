/* The types of a linear algebra job. */
#pragma once

#include "engine/linear/linear.h"
#include "engine/linear/operator_typing.h"

/* Fails only for a job that its `check` refuses. */
bool job_typing(const LinearJob *job, Typing *typing, Error *error);

/* The same for a job that `check` has passed. Any other gets types that are safe to price. */
void checked_job_typing(const LinearJob *job, Typing *typing);

/* What a dense export shows for an entry that the job's result lacks. */
Scalar typing_fill(const Typing *typing);

/* A graph's fill once its values are of another type. An integer's limit stands for an infinity. */
Scalar fill_as_type(const Graph *graph, Type type);
