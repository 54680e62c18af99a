/* Gathers what the scheduler needs to know. */
#include "engine/schedule/placement.h"

#include <stdio.h>

#include "engine/matrix/distribution.h"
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

/* The scheduler weighs this process's share of a job on parts, on the host or the first device. */
static bool narrow_to_part(const Job *job, int processes, Demand *demand,
                           DeviceConstraint *constraint, Error *error) {
    demand->cost.work /= processes;
    demand->cost.scratch_bytes /= processes;
    demand->cost.panels = (PanelCost){0};
    demand->sharding = SHARDING_NONE;
    for (int i = 1; i < MAX_DEVICES; i++) {
        if (job->where == WHERE_LISTED && constraint->allowed[i]) {
            return fail(error, STATUS_NO_DEVICE,
                        "a job on a distributed graph runs on the first device of each process; "
                        "give `device` as \"gpu\" or [0]");
        }
        constraint->allowed[i] = false;
    }
    return true;
}

void placement_add_reason(Placement *placement, const char *opening) {
    char rest[sizeof placement->reason];
    memcpy(rest, placement->reason, sizeof rest);
    snprintf(placement->reason, sizeof placement->reason, "%.90s; %.300s", opening, rest);
}

/* No warmup runs in the other processes, so a graph that has earned its move makes it in this job.
 */
static void spread_over(int processes, Placement *placement) {
    if (placement->earns_prefetch) {
        placement->earns_prefetch = false;
        placement->devices[0] = 0;
        placement->device_count = 1;
        snprintf(placement->reason, sizeof placement->reason,
                 "the graph has earned its move to the GPUs");
    }
    placement->processes = processes;
    placement->work *= processes;
    placement->is_long = true;
    char opening[64];
    snprintf(opening, sizeof opening, "each of %d processes takes its part", processes);
    placement_add_reason(placement, opening);
}

/* It is placed again once the graph is there, so this is for the queue and for an explanation. */
static void widen_to_whole(int processes, Demand *demand) {
    demand->input_bytes *= processes;
    demand->streamed_bytes *= processes;
    for (int i = 0; i < MAX_DEVICES; i++) {
        demand->residencies[i] = (DeviceResidency){.missing_bytes = demand->input_bytes};
    }
}

/* Among which the call's distributed graphs are divided, or 0 if it reads none. */
static int processes_of(OperationCall call) {
    const Graph *input = NULL;
    for (int i = 0; (input = call_input(call, i)); i++) {
        if (matrix_is_distributed(input->matrix)) {
            return input->matrix->distribution->cuts.count;
        }
    }
    return 0;
}

bool job_place(Engine *engine, History *history, const Job *job, const Backlog *backlog,
               Placement *placement, Error *error) {
    Node node = describe_node(engine, backlog);
    DeviceConstraint constraint;
    Demand demand = job_demand(engine, job, history_usage(history, job));
    int processes = processes_of(job->call);
    bool is_on_parts = processes > 0 && call_runs_on_parts(job->call);
    if (processes > 0 && !is_on_parts) {
        widen_to_whole(processes, &demand);
    }
    if (!read_constraint(engine, job, &constraint, error) ||
        (is_on_parts && !narrow_to_part(job, processes, &demand, &constraint, error)) ||
        !schedule(&node, &demand, &constraint, placement, error)) {
        return false;
    }
    if (is_on_parts) {
        spread_over(processes, placement);
    } else if (processes > 0) {
        placement->gathers = true;
        placement_add_reason(placement, GATHERING_REASON);
    }
    const Device *device =
        placement->device_count ? &engine->devices[placement->devices[0]] : &engine->host;
    placement->backend = device->backend->name;
    return true;
}
