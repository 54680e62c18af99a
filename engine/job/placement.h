/* Where a job will run, and why. */
#pragma once

#include "engine/job/job.h"

/* The estimated milliseconds of work already queued or running. */
typedef struct {
    double host_ms;
    double device_ms[MAX_DEVICES];
} Backlog;

typedef struct {
    int devices[MAX_DEVICES]; /* Positions; the job runs on a lane of the first. */
    int device_count;         /* 0 for the host. */
    const char *backend;      /* "cpu" or "gpu" */
    uint64_t work;
    double cpu_ms; /* Estimates for both sides; gpu_ms is negative if there is no device. */
    double gpu_ms;
    uint64_t bytes_to_move;
    uint64_t memory_bytes; /* The estimated need, inputs included. */
    bool is_long;          /* It belongs on a long lane. */
    char reason[320];
} Placement;

/* Quick whatever the graphs' size, and moves no data, so the HTTP thread may call it. Fails if
 * the job asks for a device that is missing or too small. */
bool job_place(Engine *engine, const Job *job, const Backlog *backlog, Placement *placement,
               Error *error);

/* Measures the rates that job_place uses. Call it once, after the devices are added. */
bool engine_calibrate(Engine *engine, Error *error);
