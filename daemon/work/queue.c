#include "daemon/work/queue.h"

#include <math.h>

static const double LONGEST_SHORT_MS = 100;

/* A bit for each resource. */
typedef unsigned ResourceSet;

/* What is kept for the tasks ahead that could not start. */
typedef struct {
    ResourceSet closed[2];
    uint64_t promised_bytes[MAX_RESOURCES];
} Precedence;

static bool includes(ResourceSet resources, int resource) {
    return resources & (1U << resource);
}

static ResourceSet resources_of(const Task *task) {
    return 1U << resource_number(task->device) | task->partners << -HOST_POSITION;
}

bool task_uses(const Task *task, int resource) {
    return includes(resources_of(task), resource);
}

static int resource_count(const TaskQueue *queue) {
    return queue->engine->device_count + 1;
}

/* Where other work can keep memory from the task. In unified mode a component cannot leave one GPU
 * while another is reading it. */
static ResourceSet contended_resources(const TaskQueue *queue, const Task *task) {
    ResourceSet all_devices = ~(1U << resource_number(&queue->engine->host));
    bool shares_pages = queue->engine->unified_device && !device_is_host(task->device);
    return shares_pages ? all_devices : resources_of(task);
}

/* Estimates run high, so no claim shuts out the small jobs. */
static uint64_t claim_at(const Resource *resource, const Task *task) {
    uint64_t budget = resource->device->budget;
    return min_u64(task->claim_bytes, budget - budget / 8);
}

static bool fits_beside(const Resource *resource, const Task *task, uint64_t other_bytes) {
    return other_bytes <= resource->device->budget - claim_at(resource, task);
}

static bool is_lengthy(const Task *task) {
    return task->is_long && fmax(task->estimate_ms, task->used_ms) > LENGTHY_MS;
}

static bool awaits_kernels(const TaskQueue *queue, const Task *task) {
    return task->ticket > queue->served_ticket;
}

static double used_by(const Task *started, double now_ms) {
    return started->used_ms + (started->is_parked ? 0 : now_ms - started->since_ms);
}

void queue_init(TaskQueue *queue, const Engine *engine) {
    *queue = (TaskQueue){.engine = engine};
    queue->resources[resource_number(&engine->host)].device = &engine->host;
    for (int i = 0; i < engine->device_count; i++) {
        queue->resources[resource_number(&engine->devices[i])].device = &engine->devices[i];
    }
    TAILQ_INIT(&queue->waiting);
    TAILQ_INIT(&queue->running);
}

void queue_add_worker(TaskQueue *queue, const Device *device, bool is_long) {
    queue->resources[resource_number(device)].workers[is_long]++;
    queue_offer_worker(queue, device, is_long);
}

void queue_offer_worker(TaskQueue *queue, const Device *device, bool is_long) {
    queue->resources[resource_number(device)].free_workers[is_long]++;
}

static bool are_rivals(const Task *a, const Task *b) {
    return a->is_long == b->is_long && (resources_of(a) & resources_of(b));
}

/* The first of the team's tasks that this one goes ahead of, or NULL. */
static Task *first_outranked(const TaskQueue *queue, const Task *task) {
    Task *first = NULL;
    for (Task *other = TAILQ_LAST(&queue->waiting, TaskList); other && !other->runs_alone;
         other = TAILQ_PREV(other, TaskList, link)) {
        if (other->team == task->team && other->priority < task->priority) {
            first = other;
        } else if (other->team == task->team && are_rivals(other, task)) {
            break;
        }
    }
    return first;
}

/* A task that runs again alone has waited its turn already. */
static void join_line(TaskQueue *queue, Task *task) {
    Task *next = task->runs_alone ? TAILQ_FIRST(&queue->waiting) : first_outranked(queue, task);
    if (next) {
        TAILQ_INSERT_BEFORE(next, task, link);
    } else {
        TAILQ_INSERT_TAIL(&queue->waiting, task, link);
    }
}

void queue_add(TaskQueue *queue, Task *task) {
    join_line(queue, task);
    task->is_queued = true;
    queue->waiting_count += !task->is_warmup;
}

void queue_withdraw(TaskQueue *queue, Task *task) {
    TAILQ_REMOVE(&queue->waiting, task, link);
    task->is_queued = false;
    queue->waiting_count -= !task->is_warmup;
}

static bool has_collectives(const Task *task) {
    return task->partners || task->spans_processes;
}

/* Tasks on several devices would use the same communicators, which a fault of either closes. */
static bool share_collectives(const Task *a, const Task *b) {
    return (a->spans_processes && b->spans_processes) ||
           (has_collectives(a) && has_collectives(b) && are_rivals(a, b));
}

static bool may_share(const TaskQueue *queue, const Task *task, const Task *other) {
    return !share_collectives(task, other) &&
           (!(task->runs_alone || other->runs_alone) ||
            !(contended_resources(queue, task) & contended_resources(queue, other)));
}

/* A team's lengthy tasks get half of the workers that others leave. One of a higher priority is not
 * kept out by them. */
static bool is_within_share(const TaskQueue *queue, const Task *task) {
    for (int i = 0; is_lengthy(task) && i < resource_count(queue); i++) {
        int taken = 0;
        const Task *other = NULL;
        TAILQ_FOREACH(other, &queue->running, running_link) {
            taken += is_lengthy(other) && task_uses(other, i) && other->team == task->team &&
                     other->priority >= task->priority;
        }
        if (task_uses(task, i) && taken > 0 && taken >= queue->resources[i].free_workers[true]) {
            return false;
        }
    }
    return true;
}

/* The last of several long workers is kept for brief tasks. */
static bool has_worker(const Resource *resource, const Task *task) {
    int kept = is_lengthy(task) && resource->workers[true] > 1;
    return resource->free_workers[task->is_long] > kept;
}

/* Whether it lacks nothing but, if it is long, the turn. */
static bool can_start(const TaskQueue *queue, const Task *task, const Precedence *ahead) {
    if (resources_of(task) & ahead->closed[task->is_long]) {
        return false;
    }
    for (int i = 0; i < resource_count(queue); i++) {
        const Resource *resource = &queue->resources[i];
        if (task_uses(task, i) &&
            (!has_worker(resource, task) || !fits_beside(resource, task, resource->claimed_bytes) ||
             !fits_beside(resource, task, ahead->promised_bytes[i]))) {
            return false;
        }
    }
    const Task *other = NULL;
    TAILQ_FOREACH(other, &queue->running, running_link) {
        if (!may_share(queue, task, other)) {
            return false;
        }
    }
    return true;
}

static bool has_lengthy_work(const TaskQueue *queue, ResourceSet resources, double now_ms) {
    const Task *task = NULL;
    TAILQ_FOREACH(task, &queue->running, running_link) {
        if ((resources_of(task) & resources) &&
            (is_lengthy(task) || used_by(task, now_ms) > LENGTHY_MS)) {
            return true;
        }
    }
    return false;
}

static bool has_long_work(const TaskQueue *queue, ResourceSet resources) {
    for (int i = 0; i < resource_count(queue); i++) {
        if (includes(resources, i) && queue->resources[i].running[true] > 0) {
            return true;
        }
    }
    return false;
}

static void keep_place(const TaskQueue *queue, const Task *task, Precedence *ahead) {
    if (task->runs_alone) {
        /* Short work goes on until it is all that stands in the way. */
        ResourceSet wanted = contended_resources(queue, task);
        ahead->closed[true] |= wanted;
        ahead->closed[false] |= has_long_work(queue, wanted) ? 0 : wanted;
    } else if (task->partners) {
        ahead->closed[true] |= resources_of(task);
    }
    for (int i = 0; i < resource_count(queue); i++) {
        const Resource *resource = &queue->resources[i];
        if (task_uses(task, i) && has_worker(resource, task)) {
            ahead->promised_bytes[i] = max_u64(ahead->promised_bytes[i], claim_at(resource, task));
        }
    }
}

static void pass_turn(TaskQueue *queue, const Task *started) {
    Task *last = TAILQ_LAST(&queue->waiting, TaskList);
    while (last && (last->team == started->team || !are_rivals(last, started))) {
        last = TAILQ_PREV(last, TaskList, link);
    }
    Task *task = last ? TAILQ_PREV(last, TaskList, link) : NULL;
    for (Task *earlier = NULL; task && !task->runs_alone; task = earlier) {
        earlier = TAILQ_PREV(task, TaskList, link);
        if (task->team == started->team && are_rivals(task, started)) {
            TAILQ_REMOVE(&queue->waiting, task, link);
            TAILQ_INSERT_AFTER(&queue->waiting, last, task, link);
        }
    }
}

static void store_ms(double *variable, double ms) {
    __atomic_store(variable, &ms, __ATOMIC_RELAXED);
}

static void begin_turn(Task *task, double now_ms) {
    task->since_ms = now_ms;
    store_ms(&task->turn.ends_ms, 0);
}

static void start(TaskQueue *queue, Task *task, double now_ms) {
    queue_withdraw(queue, task);
    pass_turn(queue, task);
    begin_turn(task, now_ms);
    task->alone_ms = 2 * task->used_ms + LENGTHY_MS;
    task->used_ms = 0;
    store_ms(&task->turn.parked_ms, 0);
    task->ran_concurrently = false;
    Task *other = NULL;
    TAILQ_FOREACH(other, &queue->running, running_link) {
        if (contended_resources(queue, task) & contended_resources(queue, other)) {
            task->ran_concurrently = true;
            other->ran_concurrently = true;
        }
    }
    TAILQ_INSERT_TAIL(&queue->running, task, running_link);
    for (int i = 0; i < resource_count(queue); i++) {
        Resource *resource = &queue->resources[i];
        if (task_uses(task, i)) {
            resource->free_workers[task->is_long]--;
            resource->running[task->is_long]++;
            resource->claimed_bytes += claim_at(resource, task);
        }
    }
}

void queue_park(TaskQueue *queue, Task *task, double now_ms) {
    task->used_ms = used_by(task, now_ms);
    task->since_ms = now_ms;
    task->is_parked = true;
    pass_turn(queue, task);
    join_line(queue, task);
}

void queue_resume(TaskQueue *queue, Task *task, double now_ms) {
    TAILQ_REMOVE(&queue->waiting, task, link);
    task->is_parked = false;
    store_ms(&task->turn.parked_ms, task->turn.parked_ms + now_ms - task->since_ms);
    begin_turn(task, now_ms);
}

static bool has_turn_of(const Task *holder, const Task *task) {
    return !holder->is_parked && are_rivals(holder, task);
}

/* A worker that is finishing keeps the turn for a moment, so that tasks which come one after
 * another all find its threads and caches warm. */
static bool is_turn_free(const TaskQueue *queue, const Task *task, double now_ms) {
    for (int i = 0; !task->is_parked && i < resource_count(queue); i++) {
        const Resource *resource = &queue->resources[i];
        if (task_uses(task, i) && now_ms - resource->long_ended_ms < LENGTHY_TURN_MS &&
            resource->free_workers[true] + resource->running[true] < resource->workers[true]) {
            return false;
        }
    }
    const Task *holder = NULL;
    TAILQ_FOREACH(holder, &queue->running, running_link) {
        if (has_turn_of(holder, task)) {
            return false;
        }
    }
    return true;
}

/* Sets an end to the turns that the task waits for. False if one of them outranks it. */
static bool ask_for_turn(TaskQueue *queue, const Task *task, double now_ms) {
    Task *holder = NULL;
    TAILQ_FOREACH(holder, &queue->running, running_link) {
        if (has_turn_of(holder, task) && holder->team == task->team &&
            holder->priority > task->priority) {
            return false;
        }
    }
    TAILQ_FOREACH(holder, &queue->running, running_link) {
        if (!has_turn_of(holder, task)) {
            continue;
        }
        bool is_outranked = holder->team == task->team && holder->priority < task->priority;
        double turn_ms = is_lengthy(holder) ? LENGTHY_TURN_MS : BRIEF_TURN_MS;
        if (is_outranked || holder->turn.ends_ms == 0) {
            store_ms(&holder->turn.ends_ms, is_outranked ? now_ms : holder->since_ms + turn_ms);
        }
    }
    return true;
}

Task *queue_start_next(TaskQueue *queue, double now_ms) {
    Precedence ahead_of_brief = {0};
    Precedence ahead_of_lengthy = {0};
    ResourceSet promised_turns = 0;
    Task *task = NULL;
    TAILQ_FOREACH(task, &queue->waiting, link) {
        if (awaits_kernels(queue, task) || (!task->is_parked && !is_within_share(queue, task))) {
            continue;
        }
        if (!task->is_parked &&
            !can_start(queue, task, is_lengthy(task) ? &ahead_of_lengthy : &ahead_of_brief)) {
            keep_place(queue, task, &ahead_of_lengthy);
            /* Brief work goes on while the wait would be long anyway. */
            if (!has_lengthy_work(queue, contended_resources(queue, task), now_ms)) {
                keep_place(queue, task, &ahead_of_brief);
            }
            continue;
        }
        if (task->is_long &&
            ((resources_of(task) & promised_turns) || !is_turn_free(queue, task, now_ms))) {
            promised_turns |= ask_for_turn(queue, task, now_ms) ? resources_of(task) : 0;
            continue;
        }
        if (!task->is_parked) {
            start(queue, task, now_ms);
        }
        return task;
    }
    return NULL;
}

void queue_end(TaskQueue *queue, Task *task, double now_ms) {
    TAILQ_REMOVE(&queue->running, task, running_link);
    task->used_ms = used_by(task, now_ms);
    for (int i = 0; i < resource_count(queue); i++) {
        Resource *resource = &queue->resources[i];
        if (task_uses(task, i)) {
            resource->running[task->is_long]--;
            resource->claimed_bytes -= claim_at(resource, task);
            resource->long_ended_ms = task->is_long ? now_ms : resource->long_ended_ms;
        }
    }
}

void queue_end_solitude(TaskQueue *queue, double now_ms) {
    Task *task = NULL;
    TAILQ_FOREACH(task, &queue->running, running_link) {
        task->runs_alone &= used_by(task, now_ms) < task->alone_ms;
    }
}

bool queue_has_lengthy_sharer(const TaskQueue *queue, const Task *task) {
    const Task *other = NULL;
    TAILQ_FOREACH(other, &queue->running, running_link) {
        if (share_collectives(task, other) && is_lengthy(other)) {
            return true;
        }
    }
    return false;
}

void queue_preempt_overruns(const TaskQueue *queue, double now_ms) {
    ResourceSet wanted = 0;
    const Task *task = NULL;
    TAILQ_FOREACH(task, &queue->waiting, link) {
        wanted |= task->is_long || awaits_kernels(queue, task) ? 0 : resources_of(task);
    }
    TAILQ_FOREACH(task, &queue->running, running_link) {
        int resource = resource_number(task->device);
        if (!task->is_long && task->control && used_by(task, now_ms) > LONGEST_SHORT_MS &&
            includes(wanted, resource) && queue->resources[resource].free_workers[false] == 0) {
            __atomic_store_n(&task->control->must_yield, true, __ATOMIC_RELAXED);
            wanted &= ~resources_of(task); /* One worker is enough. */
        }
    }
}

static void add_wait(const TaskQueue *queue, const Task *task, double ms, Backlog *backlog) {
    for (int i = 0; i < resource_count(queue); i++) {
        if (!task_uses(task, i)) {
            continue;
        }
        const Resource *resource = &queue->resources[i];
        const Device *device = resource->device;
        Wait *wait = device_is_host(device) ? &backlog->host : &backlog->devices[device->position];
        if (task->is_long && resource->running[true] > 0) {
            wait->long_ms += ms;
        } else if (!task->is_long && resource->free_workers[false] == 0) {
            wait->short_ms += ms / resource->workers[false];
        }
    }
}

static double delay_by(const Task *task, double left_ms, int64_t priority, double most_ms) {
    return task->is_long && task->priority <= priority ? fmin(left_ms, most_ms) : left_ms;
}

Backlog queue_backlog(const TaskQueue *queue, int64_t priority, double most_ms, double now_ms) {
    Backlog backlog = {0};
    const Task *task = NULL;
    TAILQ_FOREACH(task, &queue->running, running_link) {
        /* One that has outrun its estimate is likely to go on for a good while yet. */
        double used_ms = used_by(task, now_ms);
        double left_ms = fmax(task->estimate_ms - used_ms, used_ms / 2);
        add_wait(queue, task, delay_by(task, left_ms, priority, most_ms), &backlog);
    }
    TAILQ_FOREACH(task, &queue->waiting, link) {
        if (task->is_queued && task->priority >= priority && !awaits_kernels(queue, task)) {
            add_wait(queue, task, delay_by(task, task->estimate_ms, priority, most_ms), &backlog);
        }
    }
    return backlog;
}

Occupancy queue_occupancy(const TaskQueue *queue, const Device *device) {
    int number = resource_number(device);
    const int *running = queue->resources[number].running;
    Occupancy occupancy = {.running = (uint64_t)running[false] + (uint64_t)running[true]};
    const Task *task = NULL;
    TAILQ_FOREACH(task, &queue->waiting, link) {
        bool is_queued = task->is_queued && task_uses(task, number);
        occupancy.queued += is_queued;
        occupancy.queued_everywhere += is_queued && task->spans_processes;
    }
    TAILQ_FOREACH(task, &queue->running, running_link) {
        occupancy.running_everywhere += task_uses(task, number) && task->spans_processes;
    }
    return occupancy;
}
