/* The threads that compute, and the queue in front of them.
 *
 * Each device has a long and a short lane, so that short work never waits behind long work. The
 * host has a long lane and several short ones, which all share one budget of cores. */
#pragma once

#include "daemon/work/queue.h"

typedef struct Lanes Lanes;

Lanes *lanes_open(Engine *engine, uint64_t max_queued, Error *error);

/* Ends the threads; no task may be left. Both take NULL. */
void lanes_stop(Lanes *lanes);
void lanes_close(Lanes *lanes);

/* Fails if the task would have to wait and the queue is full. */
bool lanes_submit(Lanes *lanes, Task *task, Error *error);

/* For a task that was admitted once already, or a rehearsal. */
void lanes_resubmit(Lanes *lanes, Task *task);

/* Submits a task that has no `finish`, and waits for it. */
bool lanes_perform(Lanes *lanes, Task *task, Error *error);

/* A queued task finishes before this returns, and a running one at its next check. */
void lanes_cancel(Lanes *lanes, Task *task);

/* Finishes the queued tasks that were cancelled, are past their deadline or lost their device,
 * and moves to a long lane what has outstayed a short one. Call it often. */
void lanes_expire(Lanes *lanes);

/* job_place, with the work that stands in the way of a job of this priority. */
bool lanes_place(Lanes *lanes, const Job *job, int64_t priority, Placement *placement,
                 Error *error);

Occupancy lanes_occupancy(Lanes *lanes, const Device *device);
