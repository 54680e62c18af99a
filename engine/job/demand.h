/* What a job will ask of whichever side runs it, estimated from its operands' sizes. */
#pragma once

#include "engine/job/job.h"

typedef struct {
    double work;        /* The branch rule's measure. */
    bool is_mxm;        /* Its work goes at mxm's rate, not SpMV's. */
    double steps;       /* Rounds that each pay a device's latency. */
    double uses;        /* Of its main graph, this job included. */
    bool deterministic; /* The same job must always go to the same side. */
    uint64_t input_bytes;
    uint64_t scratch_bytes;              /* The result included. */
    uint64_t missing_bytes[MAX_DEVICES]; /* Of the inputs, on each device. */
} Demand;

Demand job_demand(const Engine *engine, const Job *job);
