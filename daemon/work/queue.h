/* Which task starts next. This is the policy alone: workers.c has the threads and the lock.
 *
 * Tasks wait in one line, by priority and then by arrival. One starts when it can have a worker and
 * its memory on all of its devices at once. It may pass those ahead of it that cannot start,
 * unless it would take what they are waiting for.
 *
 * Teams take turns: when a task starts, its team's others for the same workers go behind the other
 * teams'. Priority takes a task only past its own team's.
 *
 * Of the long tasks that have started on a device, one has the turn. The others are parked: they
 * keep their workers and memory, and stand in the line again. */
#pragma once

#include "daemon/work/task.h"

enum { MAX_RESOURCES = MAX_DEVICES + 1 };

/* A task is lengthy if it is expected to take, or has taken, more than LENGTHY_MS. Others are
 * brief, and their turn is long enough for most to end in it. */
enum { LENGTHY_MS = 1000, LENGTHY_TURN_MS = 20, BRIEF_TURN_MS = 100 };

/* The host, or a device. Its arrays are indexed by a task's `is_long`. */
typedef struct {
    const Device *device;
    int workers[2];
    int free_workers[2];
    int running[2]; /* Parked ones too. */
    uint64_t claimed_bytes;
    double long_ended_ms; /* When a long task last ended. */
} Resource;

typedef struct {
    const Engine *engine;
    Resource resources[MAX_RESOURCES];
    struct TaskList waiting;
    struct TaskList running;
    uint64_t waiting_count; /* Warmups and parked tasks left out. */
    uint64_t served_ticket; /* The compiler's. */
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

/* Returns the first task that can go on: a parked one, which is then the caller's to resume, or a
 * new one, whose workers it takes. If there is none it returns NULL, and has set an end to each
 * turn that another task waits for. */
Task *queue_start_next(TaskQueue *queue, double now_ms);
void queue_end(TaskQueue *queue, Task *task, double now_ms);

void queue_park(TaskQueue *queue, Task *task, double now_ms);
void queue_resume(TaskQueue *queue, Task *task, double now_ms);

/* Lets others in beside each task that has run alone well past the point at which it had failed. */
void queue_end_solitude(TaskQueue *queue, double now_ms);

/* Whether a lengthy task on several devices keeps this one from starting. */
bool queue_has_lengthy_sharer(const TaskQueue *queue, const Task *task);

/* Sets `must_yield` on each task that passed for short, is not, and keeps a short one waiting. */
void queue_preempt_overruns(const TaskQueue *queue, double now_ms);

/* What a new task of this priority would wait for. A long task that takes turns with it delays it
 * by `most_ms` at most. */
Backlog queue_backlog(const TaskQueue *queue, int64_t priority, double most_ms, double now_ms);

typedef struct {
    uint64_t queued;
    uint64_t running;
    /* Those of them that span a cluster's processes. */
    uint64_t queued_everywhere;
    uint64_t running_everywhere;
} Occupancy;

Occupancy queue_occupancy(const TaskQueue *queue, const Device *device);
