/* The scheduler's decision, as a pure function of what it is told. */
#pragma once

#include "engine/schedule/demand.h"
#include "engine/schedule/placement.h"

typedef struct {
    const Backend *backend; /* A job's devices all have the same. */
    int card;
    uint64_t budget;
    uint64_t pinned_bytes;
} Capacity;

typedef struct {
    const Rates *rates;
    double gpu_chunk; /* The operator's break-even work, or 0 to go by the rates. */
    uint64_t host_free_bytes;
    int device_count;
    Capacity devices[MAX_DEVICES];
    Backlog backlog;
} Node;

typedef struct {
    Where where;
    bool allowed[MAX_DEVICES];
} DeviceConstraint;

/* Fills in all of the placement but `backend`. */
bool schedule(const Node *node, const Demand *demand, const DeviceConstraint *constraint,
              Placement *placement, Error *error);
