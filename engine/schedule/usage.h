/* What a graph's past jobs have earned it. Any thread may call these.
 *
 * No job waits for a prefetch or a plan that only later jobs would profit from. A graph that keeps
 * being used earns a warmup instead: one of its jobs runs again in the background, with
 * `run->is_warmup` set, and leaves behind just what such a job reads. */
#pragma once

#include "engine/job/job.h"

void usage_count(const Run *run, const Job *job);

/* The job has run on the run's devices, so whatever it derives there exists. */
void usage_note_success(const Run *run, const Job *job);
bool usage_is_familiar(const Graph *graph, const Device *device, const Operation *operation);

uint64_t usage_since_warmup(const Graph *graph);
void usage_note_warmup(Graph *graph);

/* Whether an SpMV in this run should build the plan that it lacks. */
bool usage_plans_now(const Run *run, const Graph *graph);
bool usage_earns_plan(const Graph *graph);

/* From now on the graph's jobs build their plans themselves. */
void usage_ask_for_plans(Graph *graph);
