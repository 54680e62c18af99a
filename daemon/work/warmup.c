#include "daemon/work/warmup.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/clock.h"
#include "engine/schedule/usage.h"

/* A job prefetches and plans at its start, so a warmup that goes on only keeps others waiting. */
static const double LEAST_ALLOWED_MS = 10e3;
static const double ALLOWED_MS_PER_BYTE = 4e3 / 1e9;

struct Warmup {
    Warmups *warmups;
    Request request;
    Job job;
    Task task;
};

static void perform_warmup(Task *task, Run *run) {
    const Warmup *warmup = task->context;
    Outcome outcome;
    history_execute(workers_history(warmup->warmups->workers), run, &warmup->job, &outcome);
    outcome_free(&outcome);
}

/* A failure is no loss: jobs go on as they did before. */
static void finish_warmup(Task *task) {
    Warmup *warmup = task->context;
    bool *is_under_way = &warmup->warmups->is_under_way[task->device->position];
    request_free(&warmup->request);
    free(warmup);
    __atomic_store_n(is_under_way, false, __ATOMIC_RELEASE);
}

Warmup *warmup_earned(Warmups *warmups, Engine *engine, const Job *job, const Placement *placement,
                      bool missed_plan) {
    History *history = workers_history(warmups->workers);
    if (!placement->earns_prefetch &&
        !(missed_plan && usage_earns_plan(history_usage(history, job)))) {
        return NULL;
    }
    Placement target = *placement;
    if (placement->earns_prefetch) {
        target.devices[0] = placement->earned_device;
        target.device_count = 1;
    }
    target.is_long = true;
    target.claim_bytes = placement->memory_bytes;
    Warmup *warmup = calloc(1, sizeof *warmup);
    if (!warmup ||
        __atomic_exchange_n(&warmups->is_under_way[target.devices[0]], true, __ATOMIC_ACQUIRE)) {
        free(warmup);
        return NULL;
    }
    history_note_warmup(history, job_graph(job));
    warmup->warmups = warmups;
    warmup->job = *job;
    warmup->job.store = false;
    warmup->job.selection = selection_of_all();
    warmup->job.selection.limit = 0;
    double allowed_ms = LEAST_ALLOWED_MS + (double)placement->memory_bytes * ALLOWED_MS_PER_BYTE;
    warmup->task = (Task){
        .is_warmup = true,
        .deadline_ms = clock_ms() + fmin(allowed_ms, warmups->most_ms),
        .control = &warmups->control,
        .context = warmup,
        .perform = perform_warmup,
        .finish = finish_warmup,
    };
    task_aim(&warmup->task, engine, &target);
    return warmup;
}

void warmup_start(Warmup *warmup, Request *request) {
    warmup->request = *request;
    *request = (Request){0};
    workers_resubmit(warmup->warmups->workers, &warmup->task);
}

void warmups_cancel(Warmups *warmups) {
    __atomic_store_n(&warmups->control.cancelled, true, __ATOMIC_RELAXED);
}

bool warmups_are_over(const Warmups *warmups) {
    for (int i = 0; i < MAX_DEVICES; i++) {
        if (__atomic_load_n(&warmups->is_under_way[i], __ATOMIC_ACQUIRE)) {
            return false;
        }
    }
    return true;
}
