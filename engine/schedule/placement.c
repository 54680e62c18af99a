/* Gathers what the scheduler needs to know. */
#include "engine/schedule/placement.h"

#include "engine/schedule/scheduler.h"

static bool read_constraint(const Engine *engine, const Job *job, DeviceConstraint *constraint,
                            Error *error) {
    *constraint = (DeviceConstraint){.where = job->where};
    for (int i = 0; i < engine->device_count; i++) {
        constraint->allowed[i] = job->where != WHERE_LISTED;
    }
    for (int i = 0; job->where == WHERE_LISTED && i < job->device_count; i++) {
        int position = job->devices[i];
        if (position < 0 || position >= engine->device_count) {
            return fail(
                error, STATUS_NO_DEVICE,
                "`device` lists position %d, and this daemon has %d devices; see /v1/devices",
                position, engine->device_count);
        }
        if (engine->devices[position].backend != engine->devices[job->devices[0]].backend) {
            return fail(error, STATUS_NO_DEVICE,
                        "`device` lists both a GPU and a CPU rank; list devices of one kind");
        }
        constraint->allowed[position] = true;
    }
    return true;
}

static Node describe_node(const Engine *engine, const Backlog *backlog) {
    uint64_t host_used = __atomic_load_n(&engine->host.used, __ATOMIC_RELAXED);
    Node node = {
        .rates = &engine->rates,
        .gpu_chunk = engine->gpu_chunk,
        .host_free_bytes = engine->host.budget - min_u64(host_used, engine->host.budget),
        .device_count = engine->device_count,
        .backlog = *backlog,
    };
    for (int i = 0; i < engine->device_count; i++) {
        const Device *device = &engine->devices[i];
        node.devices[i] = (Capacity){
            .backend = device->backend,
            .card = device->ordinal,
            .budget = device->budget,
            .pinned_bytes = __atomic_load_n(&device->pinned_bytes, __ATOMIC_RELAXED),
        };
    }
    return node;
}

bool job_place(Engine *engine, History *history, const Job *job, const Backlog *backlog,
               Placement *placement, Error *error) {
    Node node = describe_node(engine, backlog);
    DeviceConstraint constraint;
    Demand demand = job_demand(engine, job, history_usage(history, job));
    if (!read_constraint(engine, job, &constraint, error) ||
        !schedule(&node, &demand, &constraint, placement, error)) {
        return false;
    }
    const Device *device =
        placement->device_count ? &engine->devices[placement->devices[0]] : &engine->host;
    placement->backend = device->backend->name;
    return true;
}
