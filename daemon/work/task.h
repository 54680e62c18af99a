/* A piece of work that waits for a worker. */
#pragma once

#include <sys/queue.h>

#include "engine/schedule/placement.h"

typedef struct Task Task;

struct Task {
    Device *device;
    unsigned partners; /* A bit for the position of each further device. Such a task is long. */
    bool is_long;
    bool spans_processes; /* Of a cluster. Such a task is long, and one runs at a time. */
    bool is_warmup;       /* It is neither counted against the queue's limit nor tried again. */
    const char *team;     /* NULL for none. Teams are told apart by this address. */
    int64_t priority;     /* Among the team's own tasks. */
    double estimate_ms;
    uint64_t claim_bytes; /* The memory that it expects to add on each of its devices. */
    double deadline_ms;   /* 0 for none. */
    uint64_t ticket;      /* The compiler's. It takes no worker until that has been served. */
    RunControl *control;
    void *context;

    /* Fails through the run. It is called again, on a long worker, if it ran out of memory beside
     * other work or had to yield a short worker. */
    void (*perform)(Task *task, Run *run);
    /* Called once, on any thread and with no lock held, with `error` set if the task failed. */
    void (*finish)(Task *task);
    Error error;
    uint64_t kept_bytes; /* Set by `perform`: what stays on the device, as a result does. */

    /* Kept by queue.c and workers.c, under the workers' lock. */
    TAILQ_ENTRY(Task) link; /* In the line, while it is queued or parked. */
    TAILQ_ENTRY(Task) running_link;
    bool is_queued; /* It has yet to start. */
    bool is_parked; /* It has started, and waits for its next turn. */
    bool runs_alone;
    bool ran_concurrently;
    Turn turn;
    double since_ms; /* When it last started, parked or resumed. */
    double used_ms;  /* By its turns that are over. */
    double alone_ms; /* How long `runs_alone` lasts. */
    int cores;
};

TAILQ_HEAD(TaskList, Task);

/* Sets where the task runs, and what it is expected to take there. */
void task_aim(Task *task, Engine *engine, const Placement *placement);
