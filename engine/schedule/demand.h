/* What a job will ask of whichever side runs it, estimated from its operands' sizes. */
#pragma once

#include "engine/schedule/usage.h"

/* What one device has, or lacks, of the job's inputs. */
typedef struct {
    uint64_t missing_bytes;
    uint64_t pinned_bytes;
    /* Plans and shards from earlier jobs of its kind, which it reads in place of the graph. */
    uint64_t derived_bytes;
    bool is_familiar; /* Such a job has run there, and what it left has not all been evicted. */
} DeviceResidency;

typedef struct {
    double work;       /* The branch rule's measure. */
    double cpu_effort; /* Where the job lies on each side's curve. */
    double gpu_effort;
    double steps;           /* Rounds that each pay a device's latency. */
    double further_phases;  /* Of a frontier, in a graph that has proved to be deep. */
    double exchanged_bytes; /* In each step, by each device, if it runs on several. */
    double uses; /* Of its main graph since that was last warmed up, this job included. */

    const char *gpu_declines; /* NULL, or why the devices have no kernel for it. */
    Workload workload;
    Sharding sharding;
    bool shards_for_speed; /* Otherwise only in order to fit. */
    bool shows_entries;    /* Which takes a device one more round. */
    bool deterministic;    /* The same job must always go to the same side. */
    bool is_familiar_to_host;

    int input_components;
    uint64_t input_bytes;
    uint64_t scratch_bytes; /* The result included. */
    uint64_t vector_bytes;  /* What each device of a split job holds beside its shard. */
    DeviceResidency residencies[MAX_DEVICES];
} Demand;

Demand job_demand(const Engine *engine, const Job *job, Usage usage);
