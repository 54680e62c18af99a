/* Several processes as one daemon. Process 0, the leader, serves HTTP, and the followers wait for
 * its tasks. A task is a function that every process runs with the same message. Tasks run one at a
 * time, in the order in which they were asked for. */
#pragma once

#include "engine/comm/comm.h"

enum { LEADER = 0, MAX_PROCESSES = MAX_DEVICES };

/* 1 and 0 without --cluster. Any thread may call these. */
int cluster_size(void);
int cluster_rank(void);

static inline bool cluster_leads(void) {
    return cluster_rank() == LEADER;
}

typedef struct Catalog Catalog;

typedef struct {
    const void *message; /* The same bytes in every process, aligned for any struct. */
    size_t bytes;
    void *context;    /* The caller's in the leader, and NULL in a follower. */
    Catalog *catalog; /* A follower's own, and NULL in the leader. */
} TaskInput;

/* Each is listed in CLUSTER_TASKS, in daemon/tasks.c. */
typedef struct {
    const char *name;
    /* The run is a rank of a communicator over all the processes. It fails through the run, and may
     * just return then. Before work that must not stop half way, such as a commit, it clears the
     * run's `control` and `deadline_ms`, and meets the others once. cluster_run restores both. */
    void (*perform)(Run *run, const TaskInput *input);
} ClusterTask;

/* For the leader, on any thread that may block, and never inside a task. It waits for its turn,
 * which a cancellation or the deadline cuts short. The leader's part runs on `run`. A follower's
 * runs on its host or, if `run` is on a device, on its first device, with the same time left.
 *
 * True if the task succeeded in every process. Otherwise the run has the first error. If a process
 * is lost, that is STATUS_SHUTTING_DOWN, nobody knows how far the others came, and the daemon
 * exits.
 *
 * A follower takes tasks once its own catalog_open has returned, so the leader's may run some. */
bool cluster_run(Run *run, const ClusterTask *task, const void *message, size_t bytes,
                 void *context);
