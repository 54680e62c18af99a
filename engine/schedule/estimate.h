/* What a job would cost on the host, or on some set of devices. For this folder. */
#pragma once

#include "engine/schedule/scheduler.h"

typedef struct {
    int devices[MAX_DEVICES];
    int device_count; /* 0 for the host. */
    double wait_ms;
    double prepare_ms; /* Moving the inputs, and planning. */
    double running_ms;
    uint64_t bytes_to_move; /* To all the devices. */
    uint64_t input_bytes;   /* These four are for the device with the least room. */
    uint64_t scratch_bytes;
    uint64_t missing_bytes;
    uint64_t free_bytes; /* Once all that can be evicted is gone. */
    bool is_long;
    PanelLayout panels;
    uint64_t streamed_bytes;
} Estimate;

Estimate estimate_on_host(const Node *node, const Demand *demand);
Estimate estimate_on_devices(const Node *node, const Demand *demand, const int *devices, int count);

/* Has no devices if the job's vectors leave no room for panels. Only pairs of panels are shared
 * among several. */
Estimate estimate_streamed(const Node *node, const Demand *demand, const int *devices, int count);

/* The parts that the estimates share. */
double latency_ms(const Speed *speed);
double host_merging_ms(const Demand *demand);
/* On that device, as one of `count` that share the job. */
double device_running_ms(const Node *node, const Demand *demand, int device, int count);

static inline uint64_t less(uint64_t bytes, uint64_t taken) {
    return bytes - min_u64(bytes, taken);
}

/* The work that is worth a device of its own, when a job could use several. */
double work_per_device(const Node *node, const Demand *demand, int device);

static inline double estimate_busy_ms(const Estimate *estimate) {
    return estimate->prepare_ms + estimate->running_ms;
}

static inline double estimate_total_ms(const Estimate *estimate) {
    return estimate->wait_ms + estimate_busy_ms(estimate);
}
