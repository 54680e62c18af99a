#include "daemon/cluster/nodes.h"

#include <stdio.h>
#include <unistd.h>

#include "daemon/cluster/cluster.h"
#include "daemon/cluster/pulse.h"
#include "engine/backend/backend.h"

static DeviceState device_state_of(const Device *device) {
    DeviceState state = {
        .ordinal = device->ordinal,
        .budget = device->budget,
        .used = __atomic_load_n(&device->used, __ATOMIC_RELAXED),
        .peak = __atomic_load_n(&device->peak, __ATOMIC_RELAXED),
        .prefetched_bytes = __atomic_load_n(&device->prefetched_bytes, __ATOMIC_RELAXED),
        .evictions = __atomic_load_n(&device->evictions, __ATOMIC_RELAXED),
    };
    snprintf(state.name, sizeof state.name, "%s", device->name);
    snprintf(state.backend, sizeof state.backend, "%s", device->backend->name);
    return state;
}

NodeState node_state_of(const Engine *engine) {
    NodeState state = {
        .pid = getpid(),
        .threads = engine->threads,
        .host = device_state_of(&engine->host),
        .device_count = engine->device_count,
    };
    gethostname(state.machine, sizeof state.machine - 1);
    for (int i = 0; i < engine->device_count; i++) {
        state.devices[i] = device_state_of(&engine->devices[i]);
    }
    return state;
}

NodeState cluster_node(const Engine *engine, int process) {
    if (process == cluster_rank()) {
        return node_state_of(engine);
    }
    NodeState state;
    pulse_node(process, &state);
    return state;
}

int cluster_deviceless_follower(const Engine *engine) {
    for (int process = LEADER + 1; engine->device_count > 0 && process < cluster_size();
         process++) {
        NodeState node = cluster_node(engine, process);
        if (node.device_count == 0 ||
            strcmp(node.devices[0].backend, engine->devices[0].backend->name) != 0) {
            return process;
        }
    }
    return 0;
}
