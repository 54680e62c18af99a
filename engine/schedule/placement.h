/* Where a job will run, and why. */
#pragma once

#include "engine/schedule/usage.h"

/* How long a new job would wait for a worker, by the estimates of the work ahead of it. */
typedef struct {
    double short_ms;
    double long_ms;
} Wait;

typedef struct {
    Wait host;
    Wait devices[MAX_DEVICES];
} Backlog;

typedef struct {
    int devices[MAX_DEVICES]; /* Ascending positions; the job takes a worker on each. */
    int device_count;         /* 0 for the host. */
    const char *backend;      /* "cpu" or "gpu" */
    uint64_t work;
    double cpu_ms; /* Estimates for both sides; gpu_ms is negative if there is no device. */
    double gpu_ms;
    uint64_t bytes_to_move;
    uint64_t memory_bytes; /* The estimated need, inputs included. */
    uint64_t claim_bytes;  /* What it adds to the memory in use, in each place where it runs. */
    double fullness;       /* Of the room on its devices, the part that it is estimated to need. */
    PanelLayout panels;    /* How the devices would stream it, even if it stays on the host. */
    uint64_t streamed_bytes; /* Estimated. */
    bool is_long;            /* It belongs on a long worker. */
    bool earns_prefetch;     /* It stays on the host, and is worth warming up on `earned_device`. */
    int earned_device;
    /* Its GPU kernels are to be compiled: before it starts if it has devices, else for next time.
     */
    bool wants_kernels;
    /* A job that reads a distributed graph runs in all the processes, or gathers it to one. */
    int processes;
    bool gathers;
    bool has_gathered;
    char reason[400];
} Placement;

#define GATHERING_REASON "it cannot run on parts, so the graph is first gathered to one process"

/* Puts a clause before the reason. */
void placement_add_reason(Placement *placement, const char *opening);

/* Quick whatever the graphs' size, and moves no data, so the HTTP thread may call it. Fails if
 * the job asks for a device that is missing or too small. */
bool job_place(Engine *engine, History *history, const Job *job, const Backlog *backlog,
               Placement *placement, Error *error);
