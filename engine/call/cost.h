/* What a call asks of whichever side runs it, estimated from its operands' sizes. */
#pragma once

#include <math.h>

#include "engine/backend/registry.h"
#include "engine/device/rates.h"

typedef enum {
    SHARDING_NONE,       /* One device does it all. */
    SHARDING_SPLIT,      /* Each device holds its share of the first operand's rows. */
    SHARDING_REPLICATED, /* Each device holds all the inputs, and does its share of the work. */
} Sharding;

/* How a job can run on a device that does not hold its graph: engine/ops/panels.h. */
typedef enum {
    PANELS_NONE,
    PANELS_OF_ROWS,  /* It sweeps its first operand. */
    PANELS_IN_PAIRS, /* It sweeps one operand for each panel of the others. All are streamed. */
} PanelKind;

typedef struct {
    PanelKind kind;
    double sweeps;       /* Over the graph's bytes; in pairs, for each panel of them. */
    uint64_t held_bytes; /* Beside the panels and the other operands, the result included. */
    double budget_share; /* It holds this part of the device's budget too. */
    bool reuses_plan;    /* It multiplies by the graph often enough to build an SpMV plan. */
} PanelCost;

typedef struct {
    double work;       /* In entries read, so that it compares with an SpMV's. */
    Workload workload; /* Which of the measured curves times it. */
    double cpu_effort; /* Where it lies on each side's curve. */
    double gpu_effort;
    double steps;           /* Rounds that each wait for the device. */
    double walks;           /* Of a frontier. How many phases each takes is learned. */
    double most_phases;     /* In each; 0 for no bound. */
    uint64_t scratch_bytes; /* Beyond the operands, the result included. */

    bool has_query; /* The kernel that each back end picks then scales the effort. */
    KernelQuery query;
    bool deterministic; /* It must always go to the same side. */

    /* The host copies some rows of the first operand and of the mask, so neither is moved. */
    bool picks_rows;

    bool shards_only_to_fit; /* Several devices make it no faster. */
    uint64_t vector_bytes;   /* What each holds beside its shard; 0 for a few vectors of rows. */
    PanelCost panels;
} Cost;

/* A value and its presence byte. */
enum { VECTOR_SLOT_BYTES = 9 };

static inline uint64_t estimated_bytes(double bytes) {
    return (uint64_t)fmin(bytes, 0x1p62);
}
