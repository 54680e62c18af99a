#include "daemon/work/workers.h"

#include <inttypes.h>
#include <omp.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include "engine/base/clock.h"
#include "engine/base/wall_clock.h"
#include "engine/schedule/kernels.h"

/* A GPU has fewer long workers, since each stream takes pinned memory. */
enum { HOST_LONG_WORKERS = 8, DEVICE_LONG_WORKERS = 4, MAX_HOST_SHORT_WORKERS = 8 };
enum {
    MAX_WORKERS =
        (DEVICE_LONG_WORKERS + 1) * MAX_DEVICES + HOST_LONG_WORKERS + MAX_HOST_SHORT_WORKERS
};

/* Work of this length is worth a core of its own. */
static const double MS_PER_CORE = 0.05;

enum { TEAM_KEPT_MS = 50 };

typedef struct Worker {
    Workers *workers;
    Stream stream;
    bool is_long;
    pthread_t thread;
    sem_t woken;
    pthread_cond_t resumed; /* Its task's threads are parked on this. */
    Task *task;             /* NULL when it is woken to stop. */
    /* A worker on each of the task's devices, this one first. The others sleep through it. */
    struct Worker *group[MAX_DEVICES];
    int group_size;
    struct Worker *next_idle;
} Worker;

struct Workers {
    Engine *engine;
    History *history;
    uint64_t max_queued;
    int deviceless_follower;
    Worker all[MAX_WORKERS];
    int count;
    const Worker *last_on_host; /* Atomic: the one that keeps its team of threads. */

    pthread_mutex_t lock; /* Guards all below, and the workers' tasks. */
    TaskQueue queue;
    Worker *idle[MAX_RESOURCES][2]; /* Stacks: the last to work has the warmest caches and team. */
    uint64_t finishing[MAX_RESOURCES][2]; /* Workers whose task has ended: all but idle. */
    int claimed_cores;
};

static void push_idle(Worker *worker) {
    Worker **top = &worker->workers->idle[resource_number(worker->stream.device)][worker->is_long];
    worker->next_idle = *top;
    *top = worker;
}

static Worker *pop_idle(Workers *workers, int resource, bool is_long) {
    Worker *worker = workers->idle[resource][is_long];
    workers->idle[resource][is_long] = worker->next_idle;
    return worker;
}

static void park(void *context);

static void hand_over(Workers *workers, Task *task) {
    int first = resource_number(task->device);
    Worker *leader = pop_idle(workers, first, task->is_long);
    leader->task = task;
    task->turn.park = park;
    task->turn.context = leader;
    leader->group[0] = leader;
    leader->group_size = 1;
    for (int resource = 0; resource < MAX_RESOURCES; resource++) {
        if (resource != first && task_uses(task, resource)) {
            leader->group[leader->group_size++] = pop_idle(workers, resource, task->is_long);
        }
    }
    sem_post(&leader->woken);
}

static void resume(Workers *workers, Task *task, double now_ms) {
    Worker *leader = task->turn.context;
    queue_resume(&workers->queue, task, now_ms);
    workers->claimed_cores += task->cores;
    pthread_cond_broadcast(&leader->resumed);
}

static void dispatch(Workers *workers) {
    double now_ms = clock_ms();
    for (Task *task = queue_start_next(&workers->queue, now_ms); task;
         task = queue_start_next(&workers->queue, now_ms)) {
        if (task->is_parked) {
            resume(workers, task, now_ms);
        } else {
            hand_over(workers, task);
        }
    }
}

/* The first of a task's threads or ranks to come gives up the turn for all. The others follow at
 * their own next check, or wait for it at a barrier. */
static void park(void *context) {
    Worker *leader = context;
    Workers *workers = leader->workers;
    pthread_mutex_lock(&workers->lock);
    Task *task = leader->task;
    double now_ms = clock_ms();
    if (!task->is_parked && task->turn.ends_ms > 0 && now_ms >= task->turn.ends_ms) {
        queue_park(&workers->queue, task, now_ms);
        workers->claimed_cores -= task->cores;
        dispatch(workers);
    }
    while (task->is_parked) {
        pthread_cond_wait(&leader->resumed, &workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
}

/* A host task may use the cores that are free, and is charged those that it is likely to use. */
static int claim_cores(Workers *workers, Task *task) {
    int total = workers->engine->threads;
    if (!device_is_host(task->device)) {
        return total;
    }
    pthread_mutex_lock(&workers->lock);
    int least = task->is_long ? (total + 1) / 2 : 1;
    int granted = total - workers->claimed_cores > least ? total - workers->claimed_cores : least;
    double wanted = 1 + task->estimate_ms * total / MS_PER_CORE;
    task->cores = wanted < granted ? (int)wanted : granted;
    workers->claimed_cores += task->cores;
    pthread_mutex_unlock(&workers->lock);
    return granted;
}

static bool may_go_on(const Task *task, Run *run) {
    run->control = task->control;
    run->deadline_ms = task->deadline_ms;
    if (__atomic_load_n(&task->device->poisoned, __ATOMIC_RELAXED)) {
        return fail(&run->error, STATUS_DEVICE_FAULT,
                    "device %d has a fault that only a restart cures", task->device->position);
    }
    return run_continues_at_once(run);
}

static void perform(Worker *worker, Task *task) {
    Stream *streams[MAX_DEVICES];
    for (int i = 0; i < worker->group_size; i++) {
        streams[i] = &worker->group[i]->stream;
    }
    Run run;
    run_begin(&run, &worker->stream);
    run.threads = claim_cores(worker->workers, task);
    run.turn = task->is_long ? &task->turn : NULL;
    run.is_warmup = task->is_warmup;
    run.streams = streams;
    run.stream_count = worker->group_size;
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

/* Waiting for the others to end, which may take hours, is no use to an oversized task. */
static bool may_fit_alone(Task *task) {
    RunControl *control = task->control;
    bool is_oversized =
        control && __atomic_exchange_n(&control->is_oversized, false, __ATOMIC_RELAXED);
    return task->error.status == STATUS_NO_MEMORY && task->ran_concurrently && !is_oversized;
}

/* Returns false if the task goes back to wait: for a long worker, or for its devices to itself. */
static bool retire(Worker *worker, Task *task) {
    Workers *workers = worker->workers;
    pthread_mutex_lock(&workers->lock);
    worker->task = NULL;
    queue_end(&workers->queue, task, clock_ms());
    workers->finishing[resource_number(worker->stream.device)][worker->is_long]++;
    workers->claimed_cores -= task->cores;
    task->cores = 0;
    task->runs_alone = may_fit_alone(task) && !task->is_warmup;
    bool goes_again = has_yielded(task) || task->runs_alone;
    if (goes_again) {
        task->is_long = true;
        error_clear(&task->error);
        queue_add(&workers->queue, task);
    }
    if (task->is_long) {
        dispatch(workers); /* A parked task need not wait for this one's reply. */
    }
    pthread_mutex_unlock(&workers->lock);
    return !goes_again;
}

static void become_idle(Worker *worker) {
    Workers *workers = worker->workers;
    pthread_mutex_lock(&workers->lock);
    workers->finishing[resource_number(worker->stream.device)][worker->is_long]--;
    for (int i = 0; i < worker->group_size; i++) {
        Worker *member = worker->group[i];
        push_idle(member);
        queue_offer_worker(&workers->queue, member->stream.device, member->is_long);
    }
    dispatch(workers);
    pthread_mutex_unlock(&workers->lock);
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {
        /* A signal interrupted the wait. */
    }
}

/* On the wall clock, since ThreadSanitizer cannot follow sem_clockwait. */
static bool await_briefly(sem_t *semaphore) {
    struct timespec until = clock_wall_after(TEAM_KEPT_MS);
    return sem_timedwait(semaphore, &until) == 0;
}

/* Each thread has an OpenMP team of its own. Once all the teams together outnumber the cores,
 * libgomp puts threads to sleep between regions, and every region then costs some 0.15 ms. So only
 * the host's latest worker keeps an idle team for long, and a device's worker keeps none. */
static void await_task(Worker *worker) {
    const Worker **last_on_host = &worker->workers->last_on_host;
    bool keeps_team = device_is_host(worker->stream.device);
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
        device_reserve(worker->stream.device, kept_bytes);
        become_idle(worker);
    }
    return NULL;
}

static bool add_worker(Workers *workers, Device *device, bool is_long, Error *error) {
    Worker *worker = &workers->all[workers->count];
    *worker = (Worker){.workers = workers, .is_long = is_long};
    if (!stream_open(&worker->stream, device, !is_long, error)) {
        return false;
    }
    sem_init(&worker->woken, 0, 0);
    pthread_cond_init(&worker->resumed, NULL);
    if (pthread_create(&worker->thread, NULL, work, worker) != 0) {
        stream_close(&worker->stream);
        return fail(error, STATUS_NO_MEMORY, "the system refused a thread");
    }
    workers->count++;
    push_idle(worker);
    queue_add_worker(&workers->queue, device, is_long);
    return true;
}

static bool add_resource(Workers *workers, Device *device, uint64_t short_workers, Error *error) {
    int long_workers = device_is_host(device) ? HOST_LONG_WORKERS : DEVICE_LONG_WORKERS;
    bool added = true;
    for (int i = 0; added && i < long_workers; i++) {
        added = add_worker(workers, device, true, error);
    }
    for (uint64_t i = 0; added && i < short_workers; i++) {
        added = add_worker(workers, device, false, error);
    }
    return added;
}

static void on_compiled(void *context) {
    Workers *workers = context;
    pthread_mutex_lock(&workers->lock);
    workers->queue.served_ticket = engine_compiler(workers->engine)->served();
    dispatch(workers);
    pthread_mutex_unlock(&workers->lock);
}

Workers *workers_open(Engine *engine, uint64_t max_queued, Error *error) {
    Workers *workers = calloc(1, sizeof *workers);
    History *history = workers ? history_create() : NULL;
    if (!history) {
        free(workers);
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the workers");
        return NULL;
    }
    workers->engine = engine;
    workers->history = history;
    workers->max_queued = max_queued;
    pthread_mutex_init(&workers->lock, NULL);
    queue_init(&workers->queue, engine);
    uint64_t host_workers = min_u64(max_u64(engine->threads, 2), MAX_HOST_SHORT_WORKERS);
    bool opened = add_resource(workers, &engine->host, host_workers, error);
    for (int i = 0; opened && i < engine->device_count; i++) {
        opened = add_resource(workers, &engine->devices[i], 1, error);
    }
    if (!opened) {
        workers_stop(workers);
        workers_close(workers);
        return NULL;
    }
    if (engine_compiler(engine)) {
        engine_compiler(engine)->listen(on_compiled, workers);
    }
    return workers;
}

void workers_stop(Workers *workers) {
    if (workers && engine_compiler(workers->engine)) {
        engine_compiler(workers->engine)->listen(NULL, NULL);
    }
    for (int i = 0; workers && i < workers->count; i++) {
        sem_post(&workers->all[i].woken);
        pthread_join(workers->all[i].thread, NULL);
    }
}

void workers_close(Workers *workers) {
    if (!workers) {
        return;
    }
    for (int i = 0; i < workers->count; i++) {
        stream_close(&workers->all[i].stream);
        sem_destroy(&workers->all[i].woken);
        pthread_cond_destroy(&workers->all[i].resumed);
    }
    pthread_mutex_destroy(&workers->lock);
    history_destroy(workers->history);
    free(workers);
}

static bool admit(Workers *workers, Task *task, uint64_t max_queued) {
    pthread_mutex_lock(&workers->lock);
    queue_add(&workers->queue, task);
    dispatch(workers);
    /* A client can hear of its last job's end, and send the next, before that worker is idle. */
    uint64_t waiting = workers->queue.waiting_count;
    waiting -= min_u64(waiting, workers->finishing[resource_number(task->device)][task->is_long]);
    bool admitted = !task->is_queued || waiting <= max_queued;
    if (!admitted) {
        queue_withdraw(&workers->queue, task);
        dispatch(workers);
    }
    pthread_mutex_unlock(&workers->lock);
    return admitted;
}

bool workers_submit(Workers *workers, Task *task, Error *error) {
    return admit(workers, task, workers->max_queued) ||
           fail(error, STATUS_QUEUE_FULL,
                "%" PRIu64 " jobs are waiting, which is --max-queue; try again shortly",
                workers->max_queued);
}

void workers_resubmit(Workers *workers, Task *task) {
    error_clear(&task->error);
    admit(workers, task, UINT64_MAX);
}

typedef struct {
    Task task; /* First, so that `finish` finds the rest. */
    sem_t finished;
} AwaitedTask;

static void wake_submitter(Task *task) {
    sem_post(&((AwaitedTask *)task)->finished);
}

bool workers_perform(Workers *workers, Task *task, Error *error) {
    AwaitedTask awaited = {.task = *task};
    awaited.task.finish = wake_submitter;
    sem_init(&awaited.finished, 0, 0);
    bool admitted = workers_submit(workers, &awaited.task, error);
    if (admitted) {
        await(&awaited.finished);
    }
    sem_destroy(&awaited.finished);
    const Error *outcome = &awaited.task.error;
    return admitted && (!failed(outcome) || fail(error, outcome->status, "%s", outcome->message));
}

/* Moves a queued task that may not go on to `ended`, with its error. A parked one is resumed out of
 * turn, to find that out for itself. */
static void withdraw_if_over(Workers *workers, Task *task, struct TaskList *ended) {
    Run probe;
    run_begin_on_host(&probe, workers->engine);
    bool is_over = !may_go_on(task, &probe);
    if (is_over && task->is_parked) {
        resume(workers, task, clock_ms());
    } else if (is_over) {
        task->error = probe.error;
        queue_withdraw(&workers->queue, task);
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

void workers_cancel(Workers *workers, Task *task) {
    struct TaskList ended = TAILQ_HEAD_INITIALIZER(ended);
    __atomic_store_n(&task->control->cancelled, true, __ATOMIC_RELAXED);
    pthread_mutex_lock(&workers->lock);
    if (task->is_queued || task->is_parked) {
        withdraw_if_over(workers, task, &ended);
        dispatch(workers);
    }
    pthread_mutex_unlock(&workers->lock);
    finish_all(&ended);
}

void workers_expire(Workers *workers) {
    struct TaskList ended = TAILQ_HEAD_INITIALIZER(ended);
    pthread_mutex_lock(&workers->lock);
    for (Task *task = TAILQ_FIRST(&workers->queue.waiting), *next = NULL; task; task = next) {
        next = TAILQ_NEXT(task, link);
        withdraw_if_over(workers, task, &ended);
    }
    queue_end_solitude(&workers->queue, clock_ms());
    dispatch(workers);
    queue_preempt_overruns(&workers->queue, clock_ms());
    pthread_mutex_unlock(&workers->lock);
    finish_all(&ended);
}

Backlog workers_backlog(Workers *workers, int64_t priority, double most_ms) {
    pthread_mutex_lock(&workers->lock);
    Backlog backlog = queue_backlog(&workers->queue, priority, most_ms, clock_ms());
    pthread_mutex_unlock(&workers->lock);
    return backlog;
}

bool workers_have_lengthy_sharer(Workers *workers, const Task *task) {
    pthread_mutex_lock(&workers->lock);
    bool has_sharer = queue_has_lengthy_sharer(&workers->queue, task);
    pthread_mutex_unlock(&workers->lock);
    return has_sharer;
}

Engine *workers_engine(const Workers *workers) {
    return workers->engine;
}

void workers_set_deviceless_follower(Workers *workers, int process) {
    workers->deviceless_follower = process;
}

int workers_deviceless_follower(const Workers *workers) {
    return workers->deviceless_follower;
}

History *workers_history(const Workers *workers) {
    return workers->history;
}

Occupancy workers_occupancy(Workers *workers, const Device *device) {
    pthread_mutex_lock(&workers->lock);
    Occupancy occupancy = queue_occupancy(&workers->queue, device);
    pthread_mutex_unlock(&workers->lock);
    return occupancy;
}
