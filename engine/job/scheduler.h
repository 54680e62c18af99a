/* The scheduler's decision, as a pure function of what it is told. */
#pragma once

#include "engine/job/demand.h"
#include "engine/job/placement.h"

typedef struct {
    Rates rates;
    double gpu_chunk; /* The operator's break-even work, or 0 to go by the rates. */
    int device_count;
    uint64_t budgets[MAX_DEVICES];
    Backlog backlog;
} Node;

typedef struct {
    Where where;
    bool allowed[MAX_DEVICES];
} Wish;

/* Fills in all of the placement but `backend`. */
bool schedule(const Node *node, const Demand *demand, const Wish *wish, Placement *placement,
              Error *error);
