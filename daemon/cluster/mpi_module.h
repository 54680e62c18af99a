/* What the daemon asks of MPI, in terms that need none of MPI's headers. modules/mpi implements it.
 * One thread calls at a time. Only `start` and `finish` wait. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Its number changes with anything in this file, so that a stale module is not loaded. */
#define MPI_MODULE_SYMBOL sparsed_mpi_module_1

typedef struct {
    int size;
    int rank;
    int machine; /* The lowest rank among the processes that share this one's memory. */
} MpiPlace;

/* Room for an MPI_Request. */
typedef struct {
    uint64_t handle;
} MpiRequest;

/* Each function returns 0, or an error code for `describe`. */
typedef struct {
    int (*start)(MpiPlace *place);
    int (*finish)(void);
    int (*send)(const void *data, int bytes, int to, int tag, MpiRequest *request);
    int (*receive)(void *data, int bytes, int from, int tag, MpiRequest *request);
    int (*broadcast)(void *data, int bytes, int root, MpiRequest *request);
    int (*all_gather)(const void *own, void *all, int bytes_each, MpiRequest *request);
    int (*test)(MpiRequest *request, bool *is_done);
    /* Gives up a receive. */
    int (*cancel)(MpiRequest *request);
    const char *(*describe)(int code);
} MpiModule;
