#include "daemon/cluster/world.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/base/module.h"

static struct {
    const MpiModule *mpi;
    MpiPlace place;
    pthread_mutex_t lock; /* Held in every call to MPI. */
    Error fault;
} world = {.place.size = 1, .lock = PTHREAD_MUTEX_INITIALIZER};

bool world_join(Error *error) {
    char why[256];
    world.mpi = module_load("mpi", SYMBOL_NAME(MPI_MODULE_SYMBOL), why, sizeof why);
    if (!world.mpi) {
        return fail(
            error, STATUS_NO_MODULE,
            "--cluster needs the MPI module and an MPI library; install Open MPI, and build "
            "the module with `make mpi-module` (%s)",
            why);
    }
    int code = world.mpi->start(&world.place);
    return code == 0 ||
           fail(error, STATUS_INTERNAL, "MPI did not start: %s", world.mpi->describe(code));
}

const MpiPlace *world_place(void) {
    return &world.place;
}

void world_break(const char *format, ...) {
    char reason[sizeof world.fault.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&world.lock);
    fail(&world.fault, STATUS_SHUTTING_DOWN, "%s", reason);
    pthread_mutex_unlock(&world.lock);
}

bool world_check(Error *error) {
    if (!failed(&world.fault)) {
        return true;
    }
    if (error) {
        pthread_mutex_lock(&world.lock); /* Until the reason is written. */
        fail(error, world.fault.status, "%s", world.fault.message);
        pthread_mutex_unlock(&world.lock);
    }
    return false;
}

/* If it is true, `leave` must follow. */
static bool enter(void) {
    pthread_mutex_lock(&world.lock);
    if (failed(&world.fault)) {
        pthread_mutex_unlock(&world.lock);
        return false;
    }
    return true;
}

static bool leave(int code) {
    if (code != 0) {
        fail(&world.fault, STATUS_SHUTTING_DOWN, "MPI failed in process %d: %s", world.place.rank,
             world.mpi->describe(code));
    }
    pthread_mutex_unlock(&world.lock);
    return code == 0;
}

void world_leave(void) {
    if (enter()) {
        leave(world.mpi->finish());
    }
}

bool world_send(const void *data, int bytes, int to, int tag, MpiRequest *request) {
    return enter() && leave(world.mpi->send(data, bytes, to, tag, request));
}

bool world_receive(void *data, int bytes, int from, int tag, MpiRequest *request) {
    return enter() && leave(world.mpi->receive(data, bytes, from, tag, request));
}

bool world_broadcast(void *data, int bytes, int root, MpiRequest *request) {
    return enter() && leave(world.mpi->broadcast(data, bytes, root, request));
}

bool world_all_gather(const void *own, void *all, int bytes_each, MpiRequest *request) {
    return enter() && leave(world.mpi->all_gather(own, all, bytes_each, request));
}

bool world_has_done(MpiRequest *request) {
    bool is_done = false;
    return enter() && leave(world.mpi->test(request, &is_done)) && is_done;
}

bool world_cancel(MpiRequest *request) {
    return enter() && leave(world.mpi->cancel(request));
}
