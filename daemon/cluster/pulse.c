#include "daemon/cluster/pulse.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/cluster/cluster.h"
#include "daemon/cluster/world.h"
#include "daemon/process/log_queue.h"
#include "engine/base/clock.h"

enum { TICK_MS = 20, BEAT_MS = 200 };

/* Once the world is broken, a process stops by itself within this, unless some work is stuck. */
enum { EXIT_AFTER_MS = 8000 };

/* It tells a state and not an event, so one that is skipped is no loss. */
typedef struct {
    uint64_t cancelled_task;
    uint64_t faulty_period;
    bool asks_to_stop;
    NodeState node;
} Pulse;

typedef struct {
    Pulse last;
    Pulse arriving;
    Pulse leaving;
    MpiRequest receipt;
    MpiRequest dispatch;
    bool is_sending;
    bool is_owed; /* A pulse. */
    double silent_ms;
} Peer;

static struct {
    const Log *log;
    double patience_ms;
    pthread_t thread;
    bool is_stopped; /* Atomic. */

    pthread_mutex_t lock; /* Guards all below. Taken before the world's. */
    const Engine *engine;
    Pulse own;
    Peer peers[MAX_PROCESSES];
    uint64_t task;
    RunControl *control;
    uint64_t period; /* A new one begins whenever the fault flag is lowered. */
} pulses = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool listen_to(int process) {
    Peer *peer = &pulses.peers[process];
    return world_receive(&peer->arriving, sizeof(Pulse), process, TAG_PULSE, &peer->receipt);
}

static void take_from(int process) {
    Peer *peer = &pulses.peers[process];
    while (world_has_done(&peer->receipt)) {
        peer->last = peer->arriving;
        peer->silent_ms = 0;
        listen_to(process);
    }
}

static void send_to(int process) {
    Peer *peer = &pulses.peers[process];
    peer->is_sending = peer->is_sending && !world_has_done(&peer->dispatch);
    if (peer->is_owed && !peer->is_sending) {
        peer->leaving = pulses.own;
        peer->is_sending =
            world_send(&peer->leaving, sizeof(Pulse), process, TAG_PULSE, &peer->dispatch);
        peer->is_owed = false;
    }
}

/* Both need the lock. */
static void tend(void) {
    FOR_EACH_OTHER_PROCESS (process) {
        take_from(process);
        send_to(process);
    }
    if (pulses.control && pulses.peers[LEADER].last.cancelled_task == pulses.task) {
        __atomic_store_n(&pulses.control->cancelled, true, __ATOMIC_RELAXED);
    }
}

static void beat(void) {
    if (pulses.engine) {
        pulses.own.node = node_state_of(pulses.engine);
    }
    FOR_EACH_OTHER_PROCESS (process) {
        pulses.peers[process].is_owed = true;
    }
    tend();
}

static void count_silence(double ms) {
    FOR_EACH_OTHER_PROCESS (process) {
        Peer *peer = &pulses.peers[process];
        peer->silent_ms += ms;
        if (peer->silent_ms > pulses.patience_ms) {
            world_break("process %d (%s) has been silent for %g s, which is --cluster-timeout",
                        process, peer->last.node.pid ? peer->last.node.machine : "still starting",
                        pulses.patience_ms / 1e3);
        }
    }
}

static bool is_stopped(void) {
    return __atomic_load_n(&pulses.is_stopped, __ATOMIC_RELAXED);
}

static void exit_unless_stopped(void) {
    for (double end_ms = clock_ms() + EXIT_AFTER_MS; !is_stopped(); usleep(TICK_MS * 1000)) {
        Error error = {0};
        if (clock_ms() > end_ms && !world_check(&error)) {
            log_error(pulses.log, "%s", error.message);
            log_queue_drain();
            _exit(EXIT_FAILURE);
        }
    }
}

static void *keep_pulse(void *unused) {
    double beat_ms = 0;
    while (!is_stopped() && world_check(NULL)) {
        double before_ms = clock_ms();
        usleep(TICK_MS * 1000);
        pthread_mutex_lock(&pulses.lock);
        if (before_ms - beat_ms >= BEAT_MS) {
            beat_ms = before_ms;
            beat();
        } else {
            tend();
        }
        /* Time for which this process stood still itself is not held against the others. */
        count_silence(fmin(clock_ms() - before_ms, BEAT_MS));
        pthread_mutex_unlock(&pulses.lock);
    }
    exit_unless_stopped();
    return unused;
}

bool pulse_start(double patience_ms, const Log *log, Error *error) {
    pulses.log = log;
    pulses.patience_ms = patience_ms;
    FOR_EACH_OTHER_PROCESS (process) {
        listen_to(process);
    }
    return world_check(error) && (pthread_create(&pulses.thread, NULL, keep_pulse, NULL) == 0 ||
                                  fail(error, STATUS_NO_MEMORY, "the system refused a thread"));
}

void pulse_stop(void) {
    if (__atomic_exchange_n(&pulses.is_stopped, true, __ATOMIC_RELAXED)) {
        return;
    }
    pthread_join(pulses.thread, NULL);
    FOR_EACH_OTHER_PROCESS (process) {
        take_from(process);
        world_cancel(&pulses.peers[process].receipt);
    }
}

double pulse_patience_ms(void) {
    return pulses.patience_ms;
}

void pulse_describe(const Engine *engine) {
    pthread_mutex_lock(&pulses.lock);
    pulses.engine = engine;
    beat();
    pthread_mutex_unlock(&pulses.lock);
}

void pulse_now(void) {
    pthread_mutex_lock(&pulses.lock);
    beat();
    pthread_mutex_unlock(&pulses.lock);
}

bool pulse_node(int process, NodeState *state) {
    pthread_mutex_lock(&pulses.lock);
    take_from(process);
    *state = pulses.peers[process].last.node;
    pthread_mutex_unlock(&pulses.lock);
    return state->pid != 0;
}

void pulse_begin_task(RunControl *control) {
    pthread_mutex_lock(&pulses.lock);
    pulses.task++;
    pulses.period = pulses.task << 32;
    pulses.control = control;
    if (control) {
        __atomic_store_n(&control->cancelled, false, __ATOMIC_RELAXED);
    }
    pthread_mutex_unlock(&pulses.lock);
}

void pulse_cancel_task(void) {
    pthread_mutex_lock(&pulses.lock);
    if (pulses.own.cancelled_task != pulses.task) {
        pulses.own.cancelled_task = pulses.task;
        beat();
    }
    pthread_mutex_unlock(&pulses.lock);
}

void pulse_set_fault(bool has_fault) {
    pthread_mutex_lock(&pulses.lock);
    if (has_fault) {
        pulses.own.faulty_period = pulses.period;
        beat();
    } else {
        pulses.period++;
    }
    pthread_mutex_unlock(&pulses.lock);
}

bool pulse_has_fault(void) {
    pthread_mutex_lock(&pulses.lock);
    bool has_fault = pulses.own.faulty_period == pulses.period;
    FOR_EACH_OTHER_PROCESS (process) {
        has_fault |= pulses.peers[process].last.faulty_period == pulses.period;
    }
    pthread_mutex_unlock(&pulses.lock);
    return has_fault || !world_check(NULL);
}

void pulse_ask_to_stop(void) {
    pthread_mutex_lock(&pulses.lock);
    pulses.own.asks_to_stop = true;
    beat();
    pthread_mutex_unlock(&pulses.lock);
}

bool pulse_is_asked_to_stop(void) {
    bool is_asked = false;
    pthread_mutex_lock(&pulses.lock);
    FOR_EACH_OTHER_PROCESS (process) {
        is_asked |= pulses.peers[process].last.asks_to_stop;
    }
    pthread_mutex_unlock(&pulses.lock);
    return is_asked;
}
