/* What a job will ask of whichever side runs it, estimated from its operands' sizes. */
#pragma once

#include "engine/schedule/usage.h"

/* What one device has, or lacks, of the job's inputs. */
typedef struct {
    uint64_t missing_bytes;
    /* Of those, what it can merge from an older version, and the deltas that it needs for that. */
    uint64_t merged_bytes;
    uint64_t delta_bytes;
    uint64_t pinned_bytes;
    /* Plans and shards from earlier jobs of its kind, which it reads in place of the graph. */
    uint64_t derived_bytes;
    bool is_familiar; /* Such a job has run there, and what it left has not all been evicted. */
} DeviceResidency;

typedef struct {
    Cost cost; /* The operation's, with its kernels' effort and scratch, and at least one step. */
    double further_phases;  /* Of a frontier, in a graph that has proved to be deep. */
    double exchanged_bytes; /* In each step, by each device, if it runs on several. */
    double uses; /* Of its main graph since that was last warmed up, this job included. */

    const char *gpu_declines; /* NULL, or why the devices have no kernel for it. */
    bool lacks_kernels;       /* They will have, once some are compiled. */
    Sharding sharding;
    bool shows_entries; /* Which takes a device one more round. */
    bool is_familiar_to_host;

    int input_components;
    uint64_t input_bytes;
    uint64_t unmerged_bytes; /* Of those, what the host has yet to merge. */
    DeviceResidency residencies[MAX_DEVICES];

    uint64_t streamed_bytes; /* Of the inputs, those that would go in panels. */
    /* If its graph's plan is too large to build whole, the size of a panel to plan. Else 0. */
    uint64_t planned_panel_bytes;
    bool is_symmetric; /* As the job reads it, so in panels the host need not transpose it. */
    double outgrown_fullness; /* See Usage. */
} Demand;

Demand job_demand(const Engine *engine, const Job *job, Usage usage);
