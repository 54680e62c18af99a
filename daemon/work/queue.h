/* Which task starts next. This is the policy alone: workers.c has the threads and the lock.
 *
 * Tasks wait in one line, by priority and then by arrival. One starts when it can have a worker and
 * its memory on all of its devices at once. It may pass those ahead of it that cannot start,
 * unless it would take what they are waiting for.
 *
 * Teams take turns: when a task starts, its team's others for the same workers go behind the other
 * teams'. Priority takes a task only past its own team's. */
#pragma once

#include "daemon/work/task.h"

enum { MAX_RESOURCES = MAX_DEVICES + 1 };

/* The host, or a device. Its arrays are indexed by a task's `is_long`. */
typedef struct {
    const Device *device;
    int workers[2];
    int free_workers[2];
    int running[2];
    uint64_t claimed_bytes;
} Resource;

typedef struct {
    const Engine *engine;
    Resource resources[MAX_RESOURCES];
    struct TaskList waiting;
    struct TaskList running;
    uint64_t waiting_count; /* Warmups left out. */
} TaskQueue;

static inline int resource_number(const Device *device) {
    return device->position - HOST_POSITION;
}

/* Whether the task takes a worker at this resource. */
bool task_uses(const Task *task, int resource);

void queue_init(TaskQueue *queue, const Engine *engine);

/* A worker starts out free. It is taken when a task starts, until it is offered again. */
void queue_add_worker(TaskQueue *queue, const Device *device, bool is_long);
void queue_offer_worker(TaskQueue *queue, const Device *device, bool is_long);

void queue_add(TaskQueue *queue, Task *task);
void queue_withdraw(TaskQueue *queue, Task *task);

/* Takes the workers of the first task that can start, and returns it. NULL if none can. */
Task *queue_start_next(TaskQueue *queue, double now_ms);
void queue_end(TaskQueue *queue, Task *task);

/* Sets `must_yield` on each task that passed for short, is not, and keeps a short one waiting. */
void queue_preempt_overruns(const TaskQueue *queue, double now_ms);

/* What a new task of this priority would wait for. */
Backlog queue_backlog(const TaskQueue *queue, int64_t priority, double now_ms);

typedef struct {
    uint64_t queued;
    uint64_t running;
} Occupancy;

Occupancy queue_occupancy(const TaskQueue *queue, const Device *device);
