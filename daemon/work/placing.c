#include "daemon/work/placing.h"

#include <stdio.h>

#include "engine/schedule/demand.h"

static bool has_long_wait(const Backlog *backlog, const Task *task) {
    const Device *device = task->device;
    return (device_is_host(device) ? backlog->host : backlog->devices[device->position]).long_ms >
           0;
}

/* A job that is free to choose takes one device rather than wait for another job's collectives. */
static void avoid_lengthy_sharer(Workers *workers, const Job *job, const Backlog *backlog,
                                 Placement *placement) {
    if (placement->device_count < 2 || job->where == WHERE_LISTED) {
        return;
    }
    Engine *engine = workers_engine(workers);
    History *history = workers_history(workers);
    Task task = {0};
    task_aim(&task, engine, placement);
    if (!workers_have_lengthy_sharer(workers, &task) ||
        job_demand(engine, job, history_usage(history, job)).cost.deterministic) {
        return;
    }
    Job on_one = *job;
    on_one.where = WHERE_LISTED;
    on_one.devices[0] = placement->devices[0];
    on_one.device_count = 1;
    Placement narrower;
    Error ignored = {0};
    if (job_place(engine, history, &on_one, backlog, &narrower, &ignored)) {
        *placement = narrower;
        snprintf(placement->reason, sizeof placement->reason,
                 "it takes one device, since a lengthy job is being shared among them");
    }
}

/* Each long task that it takes turns with delays a job by about the job's own length, which only
 * placing it tells. */
static bool place(Workers *workers, const Job *job, int64_t priority, Placement *placement,
                  Error *error) {
    Engine *engine = workers_engine(workers);
    History *history = workers_history(workers);
    Backlog backlog = workers_backlog(workers, priority, LENGTHY_TURN_MS);
    if (!job_place(engine, history, job, &backlog, placement, error)) {
        return false;
    }
    Task task;
    task_aim(&task, engine, placement);
    if (task.is_long && task.estimate_ms > BRIEF_TURN_MS && has_long_wait(&backlog, &task)) {
        backlog = workers_backlog(workers, priority, task.estimate_ms);
        if (!job_place(engine, history, job, &backlog, placement, error)) {
            return false;
        }
    }
    avoid_lengthy_sharer(workers, job, &backlog, placement);
    return true;
}

/* A job on parts goes to a device only if every process has one. */
bool workers_place(Workers *workers, const Job *job, int64_t priority, Placement *placement,
                   Error *error) {
    int lacking = workers_deviceless_follower(workers);
    if (!place(workers, job, priority, placement, error)) {
        return false;
    }
    if (lacking == 0 || placement->processes == 0 || placement->device_count == 0) {
        return true;
    }
    if (job->where != WHERE_AUTO) {
        return fail(
            error, STATUS_NO_DEVICE,
            "`device` asks for a GPU, and process %d has none for its part; use \"auto\" or "
            "\"cpu\"",
            lacking);
    }
    Job on_host = *job;
    on_host.where = WHERE_CPU;
    if (!place(workers, &on_host, priority, placement, error)) {
        return false;
    }
    snprintf(placement->reason, sizeof placement->reason,
             "process %d has no GPU, so each of %d takes its part on the CPU", lacking,
             placement->processes);
    return true;
}
