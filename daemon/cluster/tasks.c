#include "daemon/cluster/tasks.h"

#include <math.h>
#include <stdalign.h>
#include <sys/queue.h>

#include "daemon/cluster/channel.h"
#include "daemon/cluster/parts.h"
#include "daemon/cluster/pulse.h"
#include "daemon/cluster/transfer.h"
#include "daemon/cluster/world.h"
#include "daemon/process/waiting.h"
#include "engine/base/clock.h"
#include "engine/comm/exchange.h"
#include "engine/device/memory.h"

enum { INLINE_BYTES = 1536 };

/* Beside the positions in the table of tasks. */
enum { KIND_STOP = -1, KIND_FORGET = -2 };

/* What the followers wait for. */
typedef struct {
    int kind;
    bool is_on_device;
    double left_ms; /* 0 for no deadline. */
    uint64_t bytes;
    alignas(max_align_t) char message[INLINE_BYTES]; /* A longer one follows by itself. */
} Summons;

typedef struct Waiter {
    TAILQ_ENTRY(Waiter) link;
} Waiter;

static struct {
    Engine *engine;
    const ClusterTask *const *table;
    pthread_t sweeper;

    pthread_mutex_t lock; /* Guards all below. */
    pthread_cond_t changed;
    TAILQ_HEAD(, Waiter) line; /* The first has the turn. */
    bool needs_sweep;
    bool is_closed;
} tasks = {
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .changed = PTHREAD_COND_INITIALIZER,
    .line = TAILQ_HEAD_INITIALIZER(tasks.line),
};

static void perform(Run *run, int kind, const TaskInput *input) {
    if (kind == KIND_FORGET) {
        parts_forget(input->message, input->bytes / sizeof(uint64_t));
    } else if (kind != KIND_STOP) {
        tasks.table[kind]->perform(run, input);
    }
}

/* Every process runs this once it has the summons. Only the leader's input has the message. */
static bool take_part(Run *run, const Summons *summons, TaskInput input) {
    RunControl *control = run->control;
    double deadline_ms = run->deadline_ms;
    Comm comm;
    channel_begin(run, &comm);
    bool is_inline = summons->bytes <= INLINE_BYTES;
    Bytes message = {is_inline ? (void *)summons->message : (void *)input.message, summons->bytes};
    if (!failed(&run->error) && (is_inline || exchange_broadcast(run, LEADER, &message))) {
        input.message = message.data;
        input.bytes = message.length;
        perform(run, summons->kind, &input);
        if (!is_inline && !cluster_leads()) {
            memory_free(message.data);
        }
    }
    if (!cluster_leads()) {
        pulse_now(); /* So that whoever hears of the task's end finds its effect on memory. */
    }
    bool is_done = comm_end(run);
    run->control = control;
    run->deadline_ms = deadline_ms;
    return is_done;
}

/* The caller has the turn. */
static bool lead(Run *run, int kind, TaskInput input) {
    Summons summons = {.kind = kind, .is_on_device = !run_on_host(run), .bytes = input.bytes};
    if (run->deadline_ms > 0) {
        summons.left_ms = fmax(run->deadline_ms - clock_ms(), 1e-3);
    }
    if (input.bytes > 0 && input.bytes <= INLINE_BYTES) {
        memcpy(summons.message, input.message, input.bytes);
    }
    pulse_begin_task(NULL);
    return transfer_broadcast(run, &summons, sizeof summons, LEADER) &&
           take_part(run, &summons, input);
}

/* The same. It fails only with the world. */
static void sweep(void) {
    uint64_t keys[INLINE_BYTES / sizeof(uint64_t)];
    for (size_t count = 0; (count = parts_take_freed(keys, COUNT_OF(keys))) > 0;) {
        Run run;
        run_begin_on_host(&run, tasks.engine);
        lead(&run, KIND_FORGET, (TaskInput){.message = keys, .bytes = count * sizeof *keys});
        run_end(&run);
    }
}

static void leave_line(Waiter *waiter) {
    pthread_mutex_lock(&tasks.lock);
    TAILQ_REMOVE(&tasks.line, waiter, link);
    pthread_cond_broadcast(&tasks.changed);
    pthread_mutex_unlock(&tasks.lock);
}

/* A job that waits here may be parked, and the task ahead may need that, so it holds no lock then.
 */
static bool await_turn(Run *run, Waiter *waiter) {
    pthread_mutex_lock(&tasks.lock);
    TAILQ_INSERT_TAIL(&tasks.line, waiter, link);
    bool goes_on = true;
    while (goes_on && TAILQ_FIRST(&tasks.line) != waiter) {
        wait_briefly(&tasks.changed, &tasks.lock);
        pthread_mutex_unlock(&tasks.lock);
        goes_on = run_continues(run);
        pthread_mutex_lock(&tasks.lock);
    }
    pthread_mutex_unlock(&tasks.lock);
    return goes_on && run_continues_at_once(run) && world_check(&run->error);
}

static int kind_of_task(const ClusterTask *task) {
    for (int kind = 0; tasks.table && tasks.table[kind]; kind++) {
        if (tasks.table[kind] == task) {
            return kind;
        }
    }
    return -1;
}

bool cluster_run(Run *run, const ClusterTask *task, const void *message, size_t bytes,
                 void *context) {
    int kind = kind_of_task(task);
    if (kind < 0 || !cluster_leads() || run->comm) {
        return fail(&run->error, STATUS_INTERNAL, "the task `%s` cannot be started here",
                    task->name);
    }
    Waiter waiter;
    bool is_done = await_turn(run, &waiter);
    if (is_done) {
        sweep();
        is_done = lead(run, kind, (TaskInput){message, bytes, context, NULL});
    }
    leave_line(&waiter);
    return is_done;
}

/* Takes a turn for the sweep that comes before any task, and then stops the followers if asked. */
static void sweep_in_turn(bool stops) {
    Run run;
    Waiter waiter;
    run_begin_on_host(&run, tasks.engine);
    if (await_turn(&run, &waiter)) {
        sweep();
        if (stops) {
            lead(&run, KIND_STOP, (TaskInput){0});
        }
    }
    leave_line(&waiter);
    run_end(&run);
}

static void *sweep_when_needed(void *unused) {
    for (bool is_closed = false; !is_closed;) {
        pthread_mutex_lock(&tasks.lock);
        while (!tasks.needs_sweep && !tasks.is_closed) {
            pthread_cond_wait(&tasks.changed, &tasks.lock);
        }
        tasks.needs_sweep = false;
        is_closed = tasks.is_closed;
        pthread_mutex_unlock(&tasks.lock);
        sweep_in_turn(is_closed);
    }
    return unused;
}

static void wake_sweeper(bool *reason) {
    pthread_mutex_lock(&tasks.lock);
    *reason = true;
    pthread_cond_broadcast(&tasks.changed);
    pthread_mutex_unlock(&tasks.lock);
}

static void ask_for_sweep(void) {
    wake_sweeper(&tasks.needs_sweep);
}

bool tasks_open(Engine *engine, const ClusterTask *const *table, Error *error) {
    tasks.engine = engine;
    parts_open(ask_for_sweep);
    if (cluster_leads() && pthread_create(&tasks.sweeper, NULL, sweep_when_needed, NULL) != 0) {
        return fail(error, STATUS_NO_MEMORY, "the system refused a thread");
    }
    tasks.table = table;
    return true;
}

bool tasks_close(void) {
    bool has_followers = tasks.table && cluster_leads();
    if (has_followers) {
        wake_sweeper(&tasks.is_closed);
        pthread_join(tasks.sweeper, NULL);
    }
    tasks.table = NULL;
    parts_close();
    return has_followers && world_check(NULL);
}

static bool await_summons(Summons *summons, Error *error) {
    Run run;
    run_begin_on_host(&run, tasks.engine);
    transfer_broadcast(&run, summons, sizeof *summons, LEADER);
    run_end(&run);
    return world_check(error);
}

/* The leader hears of its failure, and tells whom it concerns. */
static void obey(const Summons *summons, Stream *device_stream, Catalog *catalog) {
    static RunControl control; /* The pulse's thread may set it at any time. */
    bool has_device = summons->is_on_device && device_stream->device;
    Run run;
    run_begin(&run, has_device ? device_stream : &tasks.engine->host_stream);
    run.control = &control;
    run.deadline_ms = summons->left_ms > 0 ? clock_ms() + summons->left_ms : 0;
    if (summons->is_on_device && !has_device) {
        fail(&run.error, STATUS_NO_DEVICE, "there is no device");
    }
    pulse_begin_task(&control);
    take_part(&run, summons, (TaskInput){.catalog = catalog});
    run_end(&run);
}

static bool check_device(const Device *device, Error *error) {
    return !device || !__atomic_load_n(&device->poisoned, __ATOMIC_RELAXED) ||
           fail(error, STATUS_DEVICE_FAULT, "device %d (%s) has a fault that only a restart cures",
                device->position, device->name);
}

bool tasks_follow(Catalog *catalog, Error *error) {
    Stream stream = {0};
    if (tasks.engine->device_count > 0 &&
        !stream_open(&stream, &tasks.engine->devices[0], false, error)) {
        return false;
    }
    Summons summons = {0};
    while (summons.kind != KIND_STOP && check_device(stream.device, error) &&
           await_summons(&summons, error)) {
        obey(&summons, &stream, catalog);
    }
    if (stream.device) {
        stream_close(&stream);
    }
    return !failed(error) && world_check(error);
}
