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
void queue_add(TaskQueue *queue, Task *task) {
    Task *next = task->runs_alone ? TAILQ_FIRST(&queue->waiting) : first_outranked(queue, task);
    if (next) {
        TAILQ_INSERT_BEFORE(next, task, link);
    } else {
        TAILQ_INSERT_TAIL(&queue->waiting, task, link);
    }
    task->is_queued = true;
    queue->waiting_count += !task->is_warmup;
}

void queue_withdraw(TaskQueue *queue, Task *task) {
    TAILQ_REMOVE(&queue->waiting, task, link);
    task->is_queued = false;
    queue->waiting_count -= !task->is_warmup;
}

static bool may_share(const TaskQueue *queue, const Task *task, const Task *other) {
    return !(task->runs_alone || other->runs_alone) ||
           !(contended_resources(queue, task) & contended_resources(queue, other));
}

static bool can_start(const TaskQueue *queue, const Task *task, const Precedence *ahead) {
    if (resources_of(task) & ahead->closed[task->is_long]) {
        return false;
    }
    for (int i = 0; i < resource_count(queue); i++) {
        const Resource *resource = &queue->resources[i];
        if (task_uses(task, i) && (resource->free_workers[task->is_long] == 0 ||
                                   !fits_beside(resource, task, resource->claimed_bytes) ||
                                   !fits_beside(resource, task, ahead->promised_bytes[i]))) {
            return false;
        }
    }
    const Task *other = NULL;
    TAILQ_FOREACH(other, &queue->running, link) {
        if (!may_share(queue, task, other)) {
            return false;
        }
    }
    return true;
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
        if (task_uses(task, i) && resource->free_workers[task->is_long] > 0) {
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

static void start(TaskQueue *queue, Task *task, double now_ms) {
    queue_withdraw(queue, task);
    pass_turn(queue, task);
    task->started_ms = now_ms;
    task->ran_concurrently = false;
    Task *other = NULL;
    TAILQ_FOREACH(other, &queue->running, link) {
        if (contended_resources(queue, task) & contended_resources(queue, other)) {
            task->ran_concurrently = true;
            other->ran_concurrently = true;
        }
    }
    TAILQ_INSERT_TAIL(&queue->running, task, link);
    for (int i = 0; i < resource_count(queue); i++) {
        Resource *resource = &queue->resources[i];
        if (task_uses(task, i)) {
            resource->free_workers[task->is_long]--;
            resource->running[task->is_long]++;
            resource->claimed_bytes += claim_at(resource, task);
        }
    }
}

Task *queue_start_next(TaskQueue *queue, double now_ms) {
    Precedence ahead = {0};
    Task *task = NULL;
    TAILQ_FOREACH(task, &queue->waiting, link) {
        if (can_start(queue, task, &ahead)) {
            start(queue, task, now_ms);
            return task;
        }
        keep_place(queue, task, &ahead);
    }
    return NULL;
}

void queue_end(TaskQueue *queue, Task *task) {
    TAILQ_REMOVE(&queue->running, task, link);
    for (int i = 0; i < resource_count(queue); i++) {
        Resource *resource = &queue->resources[i];
        if (task_uses(task, i)) {
            resource->running[task->is_long]--;
            resource->claimed_bytes -= claim_at(resource, task);
        }
    }
}

void queue_preempt_overruns(const TaskQueue *queue, double now_ms) {
    ResourceSet wanted = 0;
    const Task *task = NULL;
    TAILQ_FOREACH(task, &queue->waiting, link) {
        wanted |= task->is_long ? 0 : resources_of(task);
    }
    TAILQ_FOREACH(task, &queue->running, link) {
        int resource = resource_number(task->device);
        if (!task->is_long && task->control && now_ms - task->started_ms > LONGEST_SHORT_MS &&
            includes(wanted, resource) && queue->resources[resource].free_workers[false] == 0) {
            __atomic_store_n(&task->control->must_yield, true, __ATOMIC_RELAXED);
            wanted &= ~resources_of(task); /* One worker is enough. */
        }
    }
}

static void add_wait(const TaskQueue *queue, const Task *task, double ms, Backlog *backlog) {
    for (int i = 0; i < resource_count(queue); i++) {
        const Resource *resource = &queue->resources[i];
        if (task_uses(task, i) && resource->free_workers[task->is_long] == 0) {
            const Device *device = resource->device;
            Wait *wait =
                device_is_host(device) ? &backlog->host : &backlog->devices[device->position];
            *(task->is_long ? &wait->long_ms : &wait->short_ms) +=
                ms / resource->workers[task->is_long];
        }
    }
}

Backlog queue_backlog(const TaskQueue *queue, int64_t priority, double now_ms) {
    Backlog backlog = {0};
    const Task *task = NULL;
    TAILQ_FOREACH(task, &queue->running, link) {
        /* One that has outrun its estimate is likely to go on for a good while yet. */
        double elapsed_ms = now_ms - task->started_ms;
        add_wait(queue, task, fmax(task->estimate_ms - elapsed_ms, elapsed_ms / 2), &backlog);
    }
    TAILQ_FOREACH(task, &queue->waiting, link) {
        if (task->priority >= priority) {
            add_wait(queue, task, task->estimate_ms, &backlog);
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
        occupancy.queued += task_uses(task, number);
    }
    return occupancy;
}
