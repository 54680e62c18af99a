/* The processes as MPI joins them. Any thread may start or test a transfer, and none of these
 * waits.
 *
 * Once a process is lost, or MPI has failed, the world is broken for good. MPI is never entered
 * again, so it leaves alone the memory of transfers that were given up. */
#pragma once

#include "daemon/cluster/mpi_module.h"
#include "engine/base/error.h"

/* A data transfer's tag is TAG_DATA or above. */
enum { TAG_PULSE, TAG_DATA };

/* Loads the module, and waits for all the processes. */
bool world_join(Error *error);

/* Waits for all the processes. */
void world_leave(void);

/* A size of 1 until it is joined. */
const MpiPlace *world_place(void);

static inline int process_after(int process) {
    return (process + 1) % world_place()->size;
}

/* Each starts with its neighbour, so that they do not all turn to one process at once. */
#define FOR_EACH_OTHER_PROCESS(other)                                                              \
    for (int(other) = process_after(world_place()->rank); (other) != world_place()->rank;          \
         (other) = process_after(other))

/* The first reason stands. */
void world_break(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails with the reason once the world is broken. `error` may be NULL. */
bool world_check(Error *error);

/* Each is false if the world is broken. */
bool world_send(const void *data, int bytes, int to, int tag, MpiRequest *request);
bool world_receive(void *data, int bytes, int from, int tag, MpiRequest *request);
bool world_broadcast(void *data, int bytes, int root, MpiRequest *request);
bool world_all_gather(const void *own, void *all, int bytes_each, MpiRequest *request);
bool world_has_done(MpiRequest *request);
bool world_cancel(MpiRequest *request);
