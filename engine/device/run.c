#include "engine/device/run.h"

#include "engine/base/clock.h"
#include "engine/device/driver.h"
#include "engine/device/memory.h"
#include "engine/device/residency.h"

/* Waking a thread costs about as much as this many simple steps. */
enum { STEPS_PER_THREAD = 16384 };

void run_begin(Run *run, Stream *stream) {
    Engine *engine = stream->device->engine;
    *run = (Run){.engine = engine, .device = stream->device, .stream = stream};
    run->serial = __atomic_add_fetch(&engine->serials, 1, __ATOMIC_RELAXED);
    run->threads = engine->threads;
    run->progress_share = 1;
}

void run_begin_on_host(Run *run, Engine *engine) {
    run_begin(run, &engine->host_stream);
}

static void unpin_down_to(Run *run, const Pin *older) {
    run_wait(run); /* Queued kernels may still read what is pinned. */
    while (run->pins != older) {
        Pin *pin = run->pins;
        run->pins = pin->next;
        pin->release(run, pin->target);
        memory_free(pin);
    }
}

void run_end(Run *run) {
    unpin_down_to(run, NULL);
}

void pin_scope_close(const PinScope *scope) {
    if (scope->run->pins != scope->older) {
        unpin_down_to(scope->run, scope->older);
    }
}

int pin_scope_count(const PinScope *scope) {
    int count = 0;
    for (const Pin *pin = scope->run->pins; pin != scope->older; pin = pin->next) {
        count++;
    }
    return count;
}

void run_begin_part(Run *part, const Run *parent, Stream *stream) {
    run_begin(part, stream);
    part->control = parent->control;
    /* A part on the host may be serving a plan of its parent's. */
    part->turn = device_is_host(stream->device) ? NULL : parent->turn;
    part->deadline_ms = parent->deadline_ms;
    part->threads = parent->threads;
    part->is_warmup = parent->is_warmup;
    part->progress_depth = parent->progress_depth + 1;
    part->progress_start = parent->progress_start;
    part->progress_share = parent->progress_share;
}

bool run_end_part(Run *part, Run *parent) {
    run_end(part);
    if (part->missed_plan) {
        __atomic_store_n(&parent->missed_plan, true, __ATOMIC_RELAXED);
    }
    return run_take_error(parent, &part->error);
}

bool run_take_error(Run *run, const Error *error) {
    return !failed(error) || fail(&run->error, error->status, "%s", error->message);
}

bool run_continues_at_once(Run *run) {
    if (failed(&run->error)) {
        return false;
    }
    if (run->control && (__atomic_load_n(&run->control->cancelled, __ATOMIC_RELAXED) ||
                         __atomic_load_n(&run->control->must_yield, __ATOMIC_RELAXED))) {
        return fail(&run->error, STATUS_CANCELLED, "the job was cancelled");
    }
    if (run->deadline_ms > 0 && clock_ms() > run->deadline_ms) {
        return fail(&run->error, STATUS_TIMEOUT,
                    "the job ran past its timeout; give a larger `timeout`");
    }
    return true;
}

static _Thread_local bool thread_is_unparkable;

void thread_set_unparkable(bool is_unparkable) {
    thread_is_unparkable = is_unparkable;
}

static bool has_ended(const Turn *turn) {
    double ends_ms = 0;
    __atomic_load(&turn->ends_ms, &ends_ms, __ATOMIC_RELAXED);
    return ends_ms > 0 && clock_ms() >= ends_ms;
}

bool run_continues(Run *run) {
    if (run->turn && has_ended(run->turn) && run->plan_depth == 0 && !thread_is_unparkable &&
        run_continues_at_once(run)) {
        run->turn->park(run->turn->context);
    }
    return run_continues_at_once(run);
}

double run_parked_ms(const Run *run) {
    double parked_ms = 0;
    if (run->turn) {
        __atomic_load(&run->turn->parked_ms, &parked_ms, __ATOMIC_RELAXED);
    }
    return parked_ms;
}

void run_progress_outer(Run *run, double fraction) {
    if (run->control && fraction >= 0 && fraction <= 1) {
        double of_job = run->progress_start + fraction * run->progress_share;
        __atomic_store_n(&run->control->progress_ppm, (uint32_t)(of_job * 1e6), __ATOMIC_RELAXED);
    }
}

void run_progress(Run *run, double fraction) {
    if (run->progress_depth == 0 && run->plan_depth == 0) {
        run_progress_outer(run, fraction);
    }
}

bool run_wait(Run *run) {
    return run_on_host(run) ||
           run->device->driver->wait(run->device, run->stream, STREAM_COMPUTE, &run->error);
}

void run_note_walk(Run *run, uint64_t phases) {
    if (phases > __atomic_load_n(&run->longest_walk, __ATOMIC_RELAXED)) {
        __atomic_store_n(&run->longest_walk, phases, __ATOMIC_RELAXED);
    }
}

Error *run_oversized_error(Run *run) {
    if (run->control) {
        __atomic_store_n(&run->control->is_oversized, true, __ATOMIC_RELAXED);
    }
    return &run->error;
}

void run_note_kernel(Run *run, const char *name) {
    if (run->plan_depth > 0 || run->kernel_count == MAX_KERNEL_NAMES) {
        return;
    }
    for (int i = 0; i < run->kernel_count; i++) {
        if (strcmp(run->kernels[i], name) == 0) {
            return;
        }
    }
    run->kernels[run->kernel_count++] = name;
}

/* libgomp ends the threads that a smaller team leaves out, and starts new ones for the next larger
 * team, so a run uses either one thread or all of its own. */
int run_threads(const Run *run, uint64_t steps) {
    uint64_t threads = max_u64(run->threads, 1);
    return steps / STEPS_PER_THREAD >= max_u64(threads / 4, 2) ? (int)threads : 1;
}
