#include "daemon/work/lanes.h"

#include <inttypes.h>
#include <semaphore.h>
#include <stdlib.h>

#include "engine/base/clock.h"

enum { MAX_HOST_SHORT_LANES = 8, MAX_WORKERS = 2 * MAX_DEVICES + MAX_HOST_SHORT_LANES + 1 };

/* Work of this length is worth a core of its own. */
static const double MS_PER_CORE = 0.05;

TAILQ_HEAD(TaskList, Task);

typedef struct Worker {
    Lanes *lanes;
    struct Queue *queue;
    Lane lane;
    pthread_t thread;
    sem_t woken;
    Task *task; /* NULL when it is woken to stop. */
    struct Worker *next_idle;
} Worker;

typedef struct Queue {
    struct TaskList waiting; /* By priority, then by arrival. */
    Worker *idle;            /* A stack: the last to work has the warmest caches and team. */
    int lane_count;
    double backlog_ms;
} Queue;

/* A device, or the host. */
typedef struct {
    Queue short_queue;
    Queue long_queue;
    Occupancy occupancy;
    bool is_taken_whole;
} Station;

struct Lanes {
    Engine *engine;
    uint64_t max_queued;
    Worker workers[MAX_WORKERS];
    int worker_count;

    pthread_mutex_t lock; /* Guards all below, and the workers' tasks. */
    Station stations[MAX_DEVICES + 1];
    uint64_t queued;
    int claimed_cores;
};

static Station *station_of(Lanes *lanes, const Device *device) {
    return &lanes->stations[device->position - HOST_POSITION];
}

static Queue *queue_in(Station *station, bool is_long) {
    return is_long ? &station->long_queue : &station->short_queue;
}

static Queue *queue_of(Lanes *lanes, const Task *task) {
    return queue_in(station_of(lanes, task->device), task->is_long);
}

static void enqueue(Lanes *lanes, Task *task) {
    Queue *queue = queue_of(lanes, task);
    Task *before = task->needs_whole_device ? NULL : TAILQ_LAST(&queue->waiting, TaskList);
    while (before && before->priority < task->priority) {
        before = TAILQ_PREV(before, TaskList, link);
    }
    if (before) {
        TAILQ_INSERT_AFTER(&queue->waiting, before, task, link);
    } else {
        TAILQ_INSERT_HEAD(&queue->waiting, task, link);
    }
    task->is_queued = true;
    queue->backlog_ms += task->estimate_ms;
    station_of(lanes, task->device)->occupancy.queued++;
    lanes->queued++;
}

static void dequeue(Lanes *lanes, Task *task) {
    TAILQ_REMOVE(&queue_of(lanes, task)->waiting, task, link);
    task->is_queued = false;
    station_of(lanes, task->device)->occupancy.queued--;
    lanes->queued--;
}

static void withdraw(Lanes *lanes, Task *task) {
    dequeue(lanes, task);
    queue_of(lanes, task)->backlog_ms -= task->estimate_ms;
}

/* Marks the running tasks of a station that has just started one. */
static void note_company(Lanes *lanes, const Task *newcomer) {
    bool is_shared = station_of(lanes, newcomer->device)->occupancy.running > 1;
    for (int i = 0; is_shared && i < lanes->worker_count; i++) {
        Task *task = lanes->workers[i].task;
        if (task && task->device == newcomer->device) {
            task->had_company = true;
        }
    }
}

static void start_first(Lanes *lanes, Station *station, Queue *queue) {
    Task *task = TAILQ_FIRST(&queue->waiting);
    Worker *worker = queue->idle;
    dequeue(lanes, task);
    queue->idle = worker->next_idle;
    worker->task = task;
    station->occupancy.running++;
    station->is_taken_whole = task->needs_whole_device;
    task->had_company = false;
    note_company(lanes, task);
    sem_post(&worker->woken);
}

static void dispatch(Lanes *lanes, Station *station) {
    Queue *queues[] = {&station->long_queue, &station->short_queue};
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        while (!station->is_taken_whole && queues[i]->idle && !TAILQ_EMPTY(&queues[i]->waiting)) {
            if (TAILQ_FIRST(&queues[i]->waiting)->needs_whole_device &&
                station->occupancy.running > 0) {
                return; /* Nothing else starts, so that the device empties. */
            }
            start_first(lanes, station, queues[i]);
        }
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
    Run run;
    run_begin(&run, &worker->lane);
    run.threads = claim_cores(worker->lanes, task);
    if (may_go_on(task, &run)) {
        task->perform(task, &run);
    }
    run_end(&run);
    task->error = run.error;
}

/* Returns false if the task goes back to wait for the whole device. */
static bool retire(Worker *worker, Task *task) {
    Lanes *lanes = worker->lanes;
    Station *station = station_of(lanes, task->device);
    pthread_mutex_lock(&lanes->lock);
    worker->task = NULL;
    worker->queue->backlog_ms -= task->estimate_ms;
    station->occupancy.running--;
    station->is_taken_whole = false;
    lanes->claimed_cores -= task->cores;
    task->cores = 0;
    bool goes_again = task->error.status == STATUS_NO_MEMORY && task->had_company;
    task->needs_whole_device = goes_again;
    if (goes_again) {
        task->is_long = true;
        error_clear(&task->error);
        enqueue(lanes, task);
    }
    pthread_mutex_unlock(&lanes->lock);
    return !goes_again;
}

static void become_idle(Worker *worker) {
    Lanes *lanes = worker->lanes;
    pthread_mutex_lock(&lanes->lock);
    worker->next_idle = worker->queue->idle;
    worker->queue->idle = worker;
    dispatch(lanes, station_of(lanes, worker->lane.device));
    pthread_mutex_unlock(&lanes->lock);
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {
        /* A signal interrupted the wait. */
    }
}

static void *work(void *argument) {
    Worker *worker = argument;
    for (await(&worker->woken); worker->task; await(&worker->woken)) {
        Task *task = worker->task;
        perform(worker, task);
        if (retire(worker, task)) {
            task->finish(task);
        }
        become_idle(worker);
    }
    return NULL;
}

static bool add_worker(Lanes *lanes, Device *device, bool is_long, Error *error) {
    Worker *worker = &lanes->workers[lanes->worker_count];
    *worker = (Worker){.lanes = lanes, .queue = queue_in(station_of(lanes, device), is_long)};
    if (!lane_open(&worker->lane, device, error)) {
        return false;
    }
    sem_init(&worker->woken, 0, 0);
    if (pthread_create(&worker->thread, NULL, work, worker) != 0) {
        lane_close(&worker->lane);
        return fail(error, STATUS_NO_MEMORY, "the system refused a thread");
    }
    lanes->worker_count++;
    worker->queue->lane_count++;
    become_idle(worker);
    return true;
}

static bool add_station(Lanes *lanes, Device *device, uint64_t short_lanes, Error *error) {
    Station *station = station_of(lanes, device);
    TAILQ_INIT(&station->short_queue.waiting);
    TAILQ_INIT(&station->long_queue.waiting);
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
    enqueue(lanes, task);
    dispatch(lanes, station_of(lanes, task->device));
    bool admitted = !task->is_queued || lanes->queued <= max_queued;
    if (!admitted) {
        withdraw(lanes, task);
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
        withdraw(lanes, task);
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
        dispatch(lanes, station_of(lanes, task->device));
    }
    pthread_mutex_unlock(&lanes->lock);
    finish_all(&ended);
}

static void expire_in(Lanes *lanes, Queue *queue, struct TaskList *ended) {
    for (Task *task = TAILQ_FIRST(&queue->waiting), *next = NULL; task; task = next) {
        next = TAILQ_NEXT(task, link);
        withdraw_if_over(lanes, task, ended);
    }
}

void lanes_expire(Lanes *lanes) {
    struct TaskList ended = TAILQ_HEAD_INITIALIZER(ended);
    pthread_mutex_lock(&lanes->lock);
    for (int i = 0; i <= lanes->engine->device_count; i++) {
        expire_in(lanes, &lanes->stations[i].short_queue, &ended);
        expire_in(lanes, &lanes->stations[i].long_queue, &ended);
        dispatch(lanes, &lanes->stations[i]);
    }
    pthread_mutex_unlock(&lanes->lock);
    finish_all(&ended);
}

static double backlog_ms(Lanes *lanes, const Device *device, bool is_long) {
    const Queue *queue = queue_in(station_of(lanes, device), is_long);
    return queue->idle || queue->backlog_ms < 0 ? 0 : queue->backlog_ms / queue->lane_count;
}

static bool place_behind(Lanes *lanes, const Job *job, bool is_long, Placement *placement,
                         Error *error) {
    Engine *engine = lanes->engine;
    pthread_mutex_lock(&lanes->lock);
    Backlog backlog = {.host_ms = backlog_ms(lanes, &engine->host, is_long)};
    for (int i = 0; i < engine->device_count; i++) {
        backlog.device_ms[i] = backlog_ms(lanes, &engine->devices[i], is_long);
    }
    pthread_mutex_unlock(&lanes->lock);
    return job_place(engine, job, &backlog, placement, error);
}

bool lanes_place(Lanes *lanes, const Job *job, Placement *placement, Error *error) {
    return place_behind(lanes, job, false, placement, error) &&
           (!placement->is_long || place_behind(lanes, job, true, placement, error));
}

Occupancy lanes_occupancy(Lanes *lanes, const Device *device) {
    pthread_mutex_lock(&lanes->lock);
    Occupancy occupancy = station_of(lanes, device)->occupancy;
    pthread_mutex_unlock(&lanes->lock);
    return occupancy;
}
