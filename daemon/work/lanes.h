/* The threads that compute, and the queues in front of them.
 *
 * Each device, and the host, has a long and a short queue, so that short work never waits behind
 * long work. A device serves each queue with one lane. The host serves its short queue with
 * several, and all its lanes share one budget of cores. */
#pragma once

#include <sys/queue.h>

#include "engine/job/placement.h"

typedef struct Lanes Lanes;
typedef struct Task Task;

struct Task {
    Device *device;
    bool is_long;
    int64_t priority;
    double estimate_ms;
    double deadline_ms; /* 0 for none. */
    RunControl *control;
    void *context;

    /* Fails through the run. It is called again, with the device to itself, if it ran out of
     * memory beside other work. */
    void (*perform)(Task *task, Run *run);
    /* Called once, on any thread and with no lock held, with `error` set if the task failed. */
    void (*finish)(Task *task);
    Error error;

    /* Kept by lanes.c, under its lock. */
    TAILQ_ENTRY(Task) link;
    bool is_queued;
    bool needs_whole_device;
    bool had_company;
    int cores;
};

Lanes *lanes_open(Engine *engine, uint64_t max_queued, Error *error);

/* Ends the threads; no task may be left. Both take NULL. */
void lanes_stop(Lanes *lanes);
void lanes_close(Lanes *lanes);

/* Fails if the task would have to wait and the queue is full. */
bool lanes_submit(Lanes *lanes, Task *task, Error *error);

/* For a task that was admitted once already. */
void lanes_resubmit(Lanes *lanes, Task *task);

/* Submits a task that has no `finish`, and waits for it. */
bool lanes_perform(Lanes *lanes, Task *task, Error *error);

/* A queued task finishes before this returns, and a running one at its next check. */
void lanes_cancel(Lanes *lanes, Task *task);

/* Finishes the queued tasks that were cancelled, are past their deadline or lost their device. */
void lanes_expire(Lanes *lanes);

/* job_place, with the work that stands in the way on the lanes that the job would take. */
bool lanes_place(Lanes *lanes, const Job *job, Placement *placement, Error *error);

typedef struct {
    uint64_t queued;
    uint64_t running;
} Occupancy;

Occupancy lanes_occupancy(Lanes *lanes, const Device *device);
