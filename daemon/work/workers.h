/* The threads that compute, and the queue in front of them.
 *
 * Each device has a short worker, so that short work never waits behind long work, and several long
 * ones, which take turns. The host has several of each, which all share one budget of cores. */
#pragma once

#include "daemon/work/queue.h"

typedef struct Workers Workers;

Workers *workers_open(Engine *engine, uint64_t max_queued, Error *error);

/* Ends the threads; no task may be left. Both take NULL. */
void workers_stop(Workers *workers);
void workers_close(Workers *workers);

/* Fails if the task would have to wait and the queue is full. */
bool workers_submit(Workers *workers, Task *task, Error *error);

/* For a task that was admitted once already, or a warmup. */
void workers_resubmit(Workers *workers, Task *task);

/* Submits a task that has no `finish`, and waits for it. */
bool workers_perform(Workers *workers, Task *task, Error *error);

/* A queued task finishes before this returns, and a started one at its next check. */
void workers_cancel(Workers *workers, Task *task);

/* Finishes the queued tasks that were cancelled, are past their deadline or lost their device,
 * and moves to a long worker what has outstayed a short one. Call it often. */
void workers_expire(Workers *workers);

/* The queue's answers, taken under its lock. */
Backlog workers_backlog(Workers *workers, int64_t priority, double most_ms);
bool workers_have_lengthy_sharer(Workers *workers, const Task *task);

Engine *workers_engine(const Workers *workers);

/* A process of the cluster that has no device like this one's first, or 0. It is set at the start.
 */
void workers_set_deviceless_follower(Workers *workers, int process);
int workers_deviceless_follower(const Workers *workers);

/* Of the jobs that they have run. */
History *workers_history(const Workers *workers);

Occupancy workers_occupancy(Workers *workers, const Device *device);
