#include "engine/schedule/estimate.h"

#include <math.h>

static const double LONG_JOB_MS = 5;

/* Assumed, not measured: what each step on several devices costs in agreeing and exchanging. */
static const double AGREEING_MS = 0.2;
static const double EXCHANGING_MS_PER_BYTE = 1e3 / 50e9;
static const double LEAST_SHARE_MS = 0.5;

/* Assumed too: a frontier's phase on a GPU, and on all the cores. One core takes a small phase at
 * no fixed cost, but with none of the others' help. */
static const double GPU_PHASE_MS = 0.003;
static const double CPU_PHASE_MS = 0.025;
static const double ONE_CORE_MS_PER_ENTRY = 4e-6;

/* Assumed too: merging a patched component, which is mostly copying it into fresh memory. */
static const double GPU_MERGING_MS_PER_BYTE = 1e3 / 500e9;
static const double CPU_MERGING_MS_PER_BYTE = 1e3 / 10e9;

double latency_ms(const Speed *speed) {
    return curve_at(&speed->running[WORKLOAD_SPMV], 0);
}

static double stepping_ms(const Speed *speed, const Demand *demand, double effort) {
    return demand->cost.steps *
           curve_at(&speed->running[demand->cost.workload], effort / demand->cost.steps);
}

static double planning_ms(const Speed *speed, const Demand *demand, double effort) {
    return curve_at(&speed->planning[demand->cost.workload], effort / demand->cost.steps);
}

static double moving_ms(const DeviceRates *rates, const Demand *demand, uint64_t bytes) {
    if (bytes == 0) {
        return 0;
    }
    double components =
        ceil(demand->input_components * (double)bytes / (double)demand->input_bytes);
    return components * curve_at(&rates->moving, (double)bytes / components);
}

double host_merging_ms(const Demand *demand) {
    return (double)demand->unmerged_bytes * CPU_MERGING_MS_PER_BYTE;
}

/* A device that is slow to answer, such as one shared with other processes, has short jobs too. */
static bool is_long_on(const Speed *speed, const Estimate *estimate) {
    const double rounds_of_a_short_job = 20;
    return estimate_busy_ms(estimate) > LONG_JOB_MS + rounds_of_a_short_job * latency_ms(speed);
}

static double wait_in(Wait wait, bool is_long) {
    return is_long ? wait.long_ms : wait.short_ms;
}

Estimate estimate_on_host(const Node *node, const Demand *demand) {
    const Speed *speed = &node->rates->cpu;
    Estimate estimate = {
        .prepare_ms =
            host_merging_ms(demand) +
            (demand->is_familiar_to_host ? 0 : planning_ms(speed, demand, demand->cost.cpu_effort)),
        .running_ms =
            stepping_ms(speed, demand, demand->cost.cpu_effort) +
            fmin(demand->further_phases * CPU_PHASE_MS, demand->cost.work * ONE_CORE_MS_PER_ENTRY),
        .scratch_bytes = demand->cost.scratch_bytes,
        .free_bytes = node->host_free_bytes,
    };
    estimate.is_long = is_long_on(speed, &estimate);
    estimate.wait_ms = wait_in(node->backlog.host, estimate.is_long);
    return estimate;
}

double device_running_ms(const Node *node, const Demand *demand, int device, int count) {
    const Speed *speed = &node->rates->devices[device].speed;
    double ms = stepping_ms(speed, demand, demand->cost.gpu_effort / count) +
                demand->further_phases * GPU_PHASE_MS;
    if (demand->shows_entries) {
        ms += latency_ms(speed);
    }
    if (count > 1) {
        ms += demand->cost.steps * (AGREEING_MS + demand->exchanged_bytes * EXCHANGING_MS_PER_BYTE);
    }
    return ms;
}

/* The devices work side by side, so the slowest decides. */
static void add_device(const Node *node, const Demand *demand, int device, Estimate *estimate) {
    const DeviceResidency *residency = &demand->residencies[device];
    const Capacity *capacity = &node->devices[device];
    const DeviceRates *rates = &node->rates->devices[device];
    bool is_split = estimate->device_count > 1 && demand->sharding == SHARDING_SPLIT;
    uint64_t missing =
        less(is_split ? estimate->input_bytes : residency->missing_bytes, residency->derived_bytes);
    uint64_t merged = is_split ? 0 : min_u64(residency->merged_bytes, missing);
    uint64_t sent = missing - merged;
    uint64_t moved = sent + (merged > 0 ? residency->delta_bytes : 0);
    uint64_t merged_by_host = sent > 0 ? less(demand->unmerged_bytes, merged) : 0;
    double prepare_ms = moving_ms(rates, demand, moved) + (double)merged * GPU_MERGING_MS_PER_BYTE +
                        (double)merged_by_host * CPU_MERGING_MS_PER_BYTE;
    if (!residency->is_familiar) {
        prepare_ms += planning_ms(&rates->speed, demand, demand->cost.gpu_effort);
    }
    uint64_t pinned_by_others =
        less(capacity->pinned_bytes, is_split ? 0 : residency->pinned_bytes);
    estimate->prepare_ms = fmax(estimate->prepare_ms, prepare_ms);
    estimate->running_ms =
        fmax(estimate->running_ms, device_running_ms(node, demand, device, estimate->device_count));
    estimate->bytes_to_move += moved;
    estimate->missing_bytes = max_u64(estimate->missing_bytes, missing);
    estimate->free_bytes = min_u64(estimate->free_bytes, less(capacity->budget, pinned_by_others));
}

Estimate estimate_on_devices(const Node *node, const Demand *demand, const int *devices,
                             int count) {
    uint64_t shares = demand->sharding == SHARDING_SPLIT ? (uint64_t)count : 1;
    Estimate estimate = {
        .device_count = count,
        .input_bytes = demand->input_bytes / shares,
        .scratch_bytes = shares > 1 ? demand->cost.vector_bytes : demand->cost.scratch_bytes,
        .free_bytes = UINT64_MAX,
    };
    for (int i = 0; i < count; i++) {
        estimate.devices[i] = devices[i];
        add_device(node, demand, devices[i], &estimate);
    }
    estimate.is_long = count > 1 || is_long_on(&node->rates->devices[devices[0]].speed, &estimate);
    for (int i = 0; i < count; i++) {
        estimate.wait_ms =
            fmax(estimate.wait_ms, wait_in(node->backlog.devices[devices[i]], estimate.is_long));
    }
    return estimate;
}

double work_per_device(const Node *node, const Demand *demand, int device) {
    const Speed *speed = &node->rates->devices[device].speed;
    double step_ms = stepping_ms(speed, demand, demand->cost.gpu_effort) / demand->cost.steps;
    return demand->cost.work * LEAST_SHARE_MS / step_ms;
}
