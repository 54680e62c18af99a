#include "daemon/work/rehearsal.h"

#include <stdlib.h>

#include "engine/job/result.h"
#include "engine/job/usage.h"

struct Rehearsal {
    Rehearsals *rehearsals;
    Request request;
    Job job;
    Task task;
};

static void perform_rehearsal(Task *task, Run *run) {
    const Rehearsal *rehearsal = task->context;
    Outcome outcome;
    job_execute(run, &rehearsal->job, &outcome);
    outcome_free(&outcome);
}

/* A failure is no loss: jobs go on as they did before. */
static void finish_rehearsal(Task *task) {
    Rehearsal *rehearsal = task->context;
    bool *is_under_way = &rehearsal->rehearsals->is_under_way[task->device->position];
    request_free(&rehearsal->request);
    free(rehearsal);
    __atomic_store_n(is_under_way, false, __ATOMIC_RELEASE);
}

Rehearsal *rehearsal_earned(Rehearsals *rehearsals, Engine *engine, const Job *job,
                            const Placement *placement, bool missed_plan) {
    if (!placement->earns_prefetch && !(missed_plan && usage_earns_plan(job->a.graph))) {
        return NULL;
    }
    Placement target = *placement;
    if (placement->earns_prefetch) {
        target.devices[0] = placement->earned_device;
        target.device_count = 1;
    }
    target.is_long = true;
    target.claim_bytes = placement->memory_bytes;
    Rehearsal *rehearsal = calloc(1, sizeof *rehearsal);
    if (!rehearsal ||
        __atomic_exchange_n(&rehearsals->is_under_way[target.devices[0]], true, __ATOMIC_ACQUIRE)) {
        free(rehearsal);
        return NULL;
    }
    usage_note_rehearsal(job->a.graph);
    rehearsal->rehearsals = rehearsals;
    rehearsal->job = *job;
    rehearsal->job.store = false;
    rehearsal->job.selection = selection_of_all();
    rehearsal->job.selection.limit = 0;
    rehearsal->task = (Task){
        .is_rehearsal = true,
        .control = &rehearsals->control,
        .context = rehearsal,
        .perform = perform_rehearsal,
        .finish = finish_rehearsal,
    };
    task_aim(&rehearsal->task, engine, &target);
    return rehearsal;
}

void rehearsal_start(Rehearsal *rehearsal, Request *request) {
    rehearsal->request = *request;
    *request = (Request){0};
    lanes_resubmit(rehearsal->rehearsals->lanes, &rehearsal->task);
}

void rehearsals_cancel(Rehearsals *rehearsals) {
    __atomic_store_n(&rehearsals->control.cancelled, true, __ATOMIC_RELAXED);
}

bool rehearsals_are_over(const Rehearsals *rehearsals) {
    for (int i = 0; i < MAX_DEVICES; i++) {
        if (__atomic_load_n(&rehearsals->is_under_way[i], __ATOMIC_ACQUIRE)) {
            return false;
        }
    }
    return true;
}
