/* What each process has. On the wire a process is a `node`. */
#pragma once

#include "engine/device/engine.h"

typedef struct {
    char name[64];
    char backend[8];
    int ordinal;
    uint64_t budget;
    uint64_t used;
    uint64_t peak;
    uint64_t prefetched_bytes;
    uint64_t evictions;
} DeviceState;

typedef struct {
    char machine[72]; /* Its host name. */
    int pid;
    int threads;
    DeviceState host;
    int device_count;
    DeviceState devices[MAX_DEVICES];
} NodeState;

NodeState node_state_of(const Engine *engine);

/* Another process's is at most a pulse old. It never waits for a task. */
NodeState cluster_node(const Engine *engine, int process);

/* The first follower whose first device is missing, or is not of the leader's kind. Else 0. */
int cluster_deviceless_follower(const Engine *engine);
