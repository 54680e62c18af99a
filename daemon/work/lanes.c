#include "daemon/work/lanes.h"

#include <inttypes.h>
#include <omp.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include "engine/base/clock.h"

enum { MAX_HOST_SHORT_LANES = 8, MAX_WORKERS = 2 * MAX_DEVICES + MAX_HOST_SHORT_LANES + 1 };

/* Work of this length is worth a core of its own. */
static const double MS_PER_CORE = 0.05;

static const long TEAM_KEPT_NANOSECONDS = 50L * 1000 * 1000;

typedef struct Worker {
    Lanes *lanes;
    Lane lane;
    bool is_long;
    pthread_t thread;
    sem_t woken;
    Task *task; /* NULL when it is woken to stop. */
    /* A worker on each of the task's devices, this one first. The others sleep through it. */
    struct Worker *crew[MAX_DEVICES];
    int crew_size;
    struct Worker *next_idle;
} Worker;

struct Lanes {
    Engine *engine;
    uint64_t max_queued;
    Worker workers[MAX_WORKERS];
    int worker_count;
    const Worker *last_on_host; /* Atomic: the one that keeps its team of threads. */

    pthread_mutex_t lock; /* Guards all below, and the workers' tasks. */
    Queue queue;
    Worker *idle[MAX_STATIONS][2]; /* Stacks: the last to work has the warmest caches and team. */
    uint64_t finishing[MAX_STATIONS][2]; /* Workers whose task has ended: all but idle. */
    int claimed_cores;
};

static void push_idle(Worker *worker) {
    Worker **top = &worker->lanes->idle[station_number(worker->lane.device)][worker->is_long];
    worker->next_idle = *top;
    *top = worker;
}

static Worker *pop_idle(Lanes *lanes, int station, bool is_long) {
    Worker *worker = lanes->idle[station][is_long];
    lanes->idle[station][is_long] = worker->next_idle;
    return worker;
}

static void hand_over(Lanes *lanes, Task *task) {
    int first = station_number(task->device);
    Worker *leader = pop_idle(lanes, first, task->is_long);
    leader->task = task;
    leader->crew[0] = leader;
    leader->crew_size = 1;
    for (int station = 0; station < MAX_STATIONS; station++) {
        if (station != first && task_uses(task, station)) {
            leader->crew[leader->crew_size++] = pop_idle(lanes, station, task->is_long);
        }
    }
    sem_post(&leader->woken);
}

static void dispatch(Lanes *lanes) {
    double now_ms = clock_ms();
    for (Task *task = queue_start_next(&lanes->queue, now_ms); task;
         task = queue_start_next(&lanes->queue, now_ms)) {
        hand_over(lanes, task);
    }
}

/* A host task may use the cores that are free, and is charged those that it is likely to use. */
static int claim_cores(Lanes *lanes, Task *task) {
    int total = lanes->engine->threads;
    if (!device_is_host(task->device)) {
        return total;
    }
    pthread_mutex_lock(&lanes->lock);
    int least = task->is_long ? (total + 1) / 2 : 1;
    int granted = total - lanes->claimed_cores > least ? total - lanes->claimed_cores : least;
    double wanted = 1 + task->estimate_ms * total / MS_PER_CORE;
    task->cores = wanted < granted ? (int)wanted : granted;
    lanes->claimed_cores += task->cores;
    pthread_mutex_unlock(&lanes->lock);
    return granted;
}

static bool may_go_on(const Task *task, Run *run) {
    run->control = task->control;
    run->deadline_ms = task->deadline_ms;
    if (__atomic_load_n(&task->device->poisoned, __ATOMIC_RELAXED)) {
        return fail(&run->error, STATUS_DEVICE_FAULT,
                    "device %d has a fault that only a restart cures", task->device->position);
    }
    return run_continues(run);
}

static void perform(Worker *worker, Task *task) {
    Lane *crew_lanes[MAX_DEVICES];
    for (int i = 0; i < worker->crew_size; i++) {
        crew_lanes[i] = &worker->crew[i]->lane;
    }
    Run run;
    run_begin(&run, &worker->lane);
    run.threads = claim_cores(worker->lanes, task);
    run.is_rehearsal = task->is_rehearsal;
    run.lanes = crew_lanes;
    run.lane_count = worker->crew_size;
    if (may_go_on(task, &run)) {
        task->perform(task, &run);
    }
    run_end(&run);
    task->error = run.error;
}

static bool has_yielded(Task *task) {
    RunControl *control = task->control;
    return control && __atomic_exchange_n(&control->must_yield, false, __ATOMIC_RELAXED) &&
           task->error.status == STATUS_CANCELLED &&
           !__atomic_load_n(&control->cancelled, __ATOMIC_RELAXED);
}

/* Returns false if the task goes back to wait: for a long lane, or for its devices to itself. */
static bool retire(Worker *worker, Task *task) {
    Lanes *lanes = worker->lanes;
    pthread_mutex_lock(&lanes->lock);
    worker->task = NULL;
    queue_end(&lanes->queue, task);
    lanes->finishing[station_number(worker->lane.device)][worker->is_long]++;
    lanes->claimed_cores -= task->cores;
    task->cores = 0;
    task->runs_alone =
        task->error.status == STATUS_NO_MEMORY && task->had_company && !task->is_rehearsal;
    bool goes_again = has_yielded(task) || task->runs_alone;
    if (goes_again) {
        task->is_long = true;
        error_clear(&task->error);
        queue_add(&lanes->queue, task);
    }
    pthread_mutex_unlock(&lanes->lock);
    return !goes_again;
}

static void become_idle(Worker *worker) {
    Lanes *lanes = worker->lanes;
    pthread_mutex_lock(&lanes->lock);
    lanes->finishing[station_number(worker->lane.device)][worker->is_long]--;
    for (int i = 0; i < worker->crew_size; i++) {
        Worker *member = worker->crew[i];
        push_idle(member);
        queue_offer_lane(&lanes->queue, member->lane.device, member->is_long);
    }
    dispatch(lanes);
    pthread_mutex_unlock(&lanes->lock);
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {
        /* A signal interrupted the wait. */
    }
}

/* On the wall clock, since ThreadSanitizer cannot follow sem_clockwait. */
static bool await_briefly(sem_t *semaphore) {
    const long second = 1000L * 1000 * 1000;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + TEAM_KEPT_NANOSECONDS) / second;
    until.tv_nsec = (until.tv_nsec + TEAM_KEPT_NANOSECONDS) % second;
    return sem_timedwait(semaphore, &until) == 0;
}

/* Each thread has an OpenMP team of its own. Once all the teams together outnumber the cores,
 * libgomp puts threads to sleep between regions, and every region then costs some 0.15 ms. So only
 * the host's latest worker keeps an idle team for long, and a device's worker keeps none. */
static void await_task(Worker *worker) {
    const Worker **last_on_host = &worker->lanes->last_on_host;
    bool keeps_team = device_is_host(worker->lane.device);
    if (keeps_team) {
        __atomic_store_n(last_on_host, worker, __ATOMIC_RELAXED);
    }
    while (keeps_team) {
        if (await_briefly(&worker->woken)) {
            return;
        }
        keeps_team = __atomic_load_n(last_on_host, __ATOMIC_RELAXED) == worker;
    }
    omp_pause_resource_all(omp_pause_soft);
    await(&worker->woken);
}

static void *work(void *argument) {
    Worker *worker = argument;
    for (await_task(worker); worker->task; await_task(worker)) {
        Task *task = worker->task;
        perform(worker, task);
        uint64_t kept_bytes = task->kept_bytes;
        if (retire(worker, task)) {
            task->finish(task);
        }
        /* The next such job then finds memory ready, while this one's reply is on its way. */
        device_reserve(worker->lane.device, kept_bytes);
        become_idle(worker);
    }
    return NULL;
}

static bool add_worker(Lanes *lanes, Device *device, bool is_long, Error *error) {
    Worker *worker = &lanes->workers[lanes->worker_count];
    *worker = (Worker){.lanes = lanes, .is_long = is_long};
    if (!lane_open(&worker->lane, device, !is_long, error)) {
        return false;
    }
    sem_init(&worker->woken, 0, 0);
    if (pthread_create(&worker->thread, NULL, work, worker) != 0) {
        lane_close(&worker->lane);
        return fail(error, STATUS_NO_MEMORY, "the system refused a thread");
    }
    lanes->worker_count++;
    push_idle(worker);
    queue_add_lane(&lanes->queue, device, is_long);
    return true;
}

static bool add_station(Lanes *lanes, Device *device, uint64_t short_lanes, Error *error) {
    bool added = add_worker(lanes, device, true, error);
    for (uint64_t i = 0; added && i < short_lanes; i++) {
        added = add_worker(lanes, device, false, error);
    }
    return added;
}

Lanes *lanes_open(Engine *engine, uint64_t max_queued, Error *error) {
    Lanes *lanes = calloc(1, sizeof *lanes);
    if (!lanes) {
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the lanes");
        return NULL;
    }
    lanes->engine = engine;
    lanes->max_queued = max_queued;
    pthread_mutex_init(&lanes->lock, NULL);
    queue_init(&lanes->queue, engine);
    uint64_t host_lanes = min_u64(max_u64(engine->threads, 2), MAX_HOST_SHORT_LANES);
    bool opened = add_station(lanes, &engine->host, host_lanes, error);
    for (int i = 0; opened && i < engine->device_count; i++) {
        opened = add_station(lanes, &engine->devices[i], 1, error);
    }
    if (!opened) {
        lanes_stop(lanes);
        lanes_close(lanes);
        return NULL;
    }
    return lanes;
}

void lanes_stop(Lanes *lanes) {
    for (int i = 0; lanes && i < lanes->worker_count; i++) {
        sem_post(&lanes->workers[i].woken);
        pthread_join(lanes->workers[i].thread, NULL);
    }
}

void lanes_close(Lanes *lanes) {
    if (!lanes) {
        return;
    }
    for (int i = 0; i < lanes->worker_count; i++) {
        lane_close(&lanes->workers[i].lane);
        sem_destroy(&lanes->workers[i].woken);
    }
    pthread_mutex_destroy(&lanes->lock);
    free(lanes);
}

static bool admit(Lanes *lanes, Task *task, uint64_t max_queued) {
    pthread_mutex_lock(&lanes->lock);
    queue_add(&lanes->queue, task);
    dispatch(lanes);
    /* A client can hear of its last job's end, and send the next, before that lane is idle. */
    uint64_t waiting = lanes->queue.waiting_count;
    waiting -= min_u64(waiting, lanes->finishing[station_number(task->device)][task->is_long]);
    bool admitted = !task->is_queued || waiting <= max_queued;
    if (!admitted) {
        queue_withdraw(&lanes->queue, task);
        dispatch(lanes);
    }
    pthread_mutex_unlock(&lanes->lock);
    return admitted;
}

bool lanes_submit(Lanes *lanes, Task *task, Error *error) {
    return admit(lanes, task, lanes->max_queued) ||
           fail(error, STATUS_QUEUE_FULL,
                "%" PRIu64 " jobs are waiting, which is --max-queue; try again shortly",
                lanes->max_queued);
}

void lanes_resubmit(Lanes *lanes, Task *task) {
    error_clear(&task->error);
    admit(lanes, task, UINT64_MAX);
}

typedef struct {
    Task task; /* First, so that `finish` finds the rest. */
    sem_t finished;
} AwaitedTask;

static void wake_submitter(Task *task) {
    sem_post(&((AwaitedTask *)task)->finished);
}

bool lanes_perform(Lanes *lanes, Task *task, Error *error) {
    AwaitedTask awaited = {.task = *task};
    awaited.task.finish = wake_submitter;
    sem_init(&awaited.finished, 0, 0);
    bool admitted = lanes_submit(lanes, &awaited.task, error);
    if (admitted) {
        await(&awaited.finished);
    }
    sem_destroy(&awaited.finished);
    const Error *outcome = &awaited.task.error;
    return admitted && (!failed(outcome) || fail(error, outcome->status, "%s", outcome->message));
}

/* Moves a queued task that may not go on to `ended`, with its error. */
static void withdraw_if_over(Lanes *lanes, Task *task, struct TaskList *ended) {
    Run probe;
    run_begin_on_host(&probe, lanes->engine);
    if (!may_go_on(task, &probe)) {
        task->error = probe.error;
        queue_withdraw(&lanes->queue, task);
        TAILQ_INSERT_TAIL(ended, task, link);
    }
    run_end(&probe);
}

static void finish_all(struct TaskList *ended) {
    while (!TAILQ_EMPTY(ended)) {
        Task *task = TAILQ_FIRST(ended);
        TAILQ_REMOVE(ended, task, link);
        task->finish(task);
    }
}

void lanes_cancel(Lanes *lanes, Task *task) {
    struct TaskList ended = TAILQ_HEAD_INITIALIZER(ended);
    __atomic_store_n(&task->control->cancelled, true, __ATOMIC_RELAXED);
    pthread_mutex_lock(&lanes->lock);
    if (task->is_queued) {
        withdraw_if_over(lanes, task, &ended);
        dispatch(lanes);
    }
    pthread_mutex_unlock(&lanes->lock);
    finish_all(&ended);
}

void lanes_expire(Lanes *lanes) {
    struct TaskList ended = TAILQ_HEAD_INITIALIZER(ended);
    pthread_mutex_lock(&lanes->lock);
    for (Task *task = TAILQ_FIRST(&lanes->queue.waiting), *next = NULL; task; task = next) {
        next = TAILQ_NEXT(task, link);
        withdraw_if_over(lanes, task, &ended);
    }
    dispatch(lanes);
    queue_ask_overrunners_to_yield(&lanes->queue, clock_ms());
    pthread_mutex_unlock(&lanes->lock);
    finish_all(&ended);
}

bool lanes_place(Lanes *lanes, const Job *job, int64_t priority, Placement *placement,
                 Error *error) {
    pthread_mutex_lock(&lanes->lock);
    Backlog backlog = queue_backlog(&lanes->queue, priority, clock_ms());
    pthread_mutex_unlock(&lanes->lock);
    return job_place(lanes->engine, job, &backlog, placement, error);
}

Occupancy lanes_occupancy(Lanes *lanes, const Device *device) {
    pthread_mutex_lock(&lanes->lock);
    Occupancy occupancy = queue_occupancy(&lanes->queue, device);
    pthread_mutex_unlock(&lanes->lock);
    return occupancy;
}
