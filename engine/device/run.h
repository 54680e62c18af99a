/* A run is one piece of work on one stream: a job, a load, an export. It carries the error, the
 * cancellation flag, the timings, and the pins on whatever the work has read. */
#pragma once

#include <stddef.h>

#include "engine/base/portable.h"
#include "engine/device/engine.h"

typedef struct Pin Pin;
typedef struct Comm Comm;
typedef struct Streaming Streaming;

/* The part of a run that other threads may touch, with __atomic loads and stores. */
typedef struct {
    bool cancelled;
    bool must_yield;       /* It stops as if cancelled, to be run again on another worker. */
    bool is_oversized;     /* It ran out of memory, and would with its device to itself. */
    uint32_t progress_ppm; /* Parts per million. */
} RunControl;

/* How a run gives its devices to others for a while. The times are atomic. */
typedef struct Turn {
    double ends_ms;   /* On clock_ms(); 0 while nobody waits. */
    double parked_ms; /* In all. */
    /* Any of the run's threads may call it once the turn has ended. It returns in the next. */
    void (*park)(void *context);
    void *context;
} Turn;

enum { MAX_KERNEL_NAMES = 16, MAX_SPLIT_GRAPHS = 3 };

typedef struct Run {
    Engine *engine;
    Device *device;
    Stream *stream;
    uint64_t serial;
    Error error;

    /* The caller may set these after run_begin. */
    RunControl *control;
    Turn *turn;
    double deadline_ms; /* On clock_ms(); 0 for none. */
    int threads;        /* This run's part of the cores. */
    bool is_warmup;     /* Nobody waits for it: it is there to prefetch and plan. */
    /* A job on several devices has a stream on each, the first being `stream`. */
    Stream *const *streams;
    int stream_count;

    double prefetch_ms;
    double plan_ms;
    bool missed_plan;      /* A product would have gone faster with a plan that does not exist. */
    int plan_depth;        /* Above 0 while something is being derived. */
    int progress_depth;    /* Above 0 while an algorithm, not its steps, reports progress. */
    double progress_start; /* The stretch of the job that a report is about: a program's step. */
    double progress_share;
    bool keeps_private;    /* Results are a program's locals, which no other run will read. */
    uint64_t longest_walk; /* The most phases that a frontier has taken. Atomic. */
    const char *kernels[MAX_KERNEL_NAMES];
    int kernel_count;
    Pin *pins;

    Comm *comm;           /* Set while the run is one of a job's several. */
    Streaming *streaming; /* Set while its graphs pass through the device in panels. */
    /* With either, this works on the whole of the graphs that the device has only parts of. */
    struct Run *host;
    uint64_t split_origins[MAX_SPLIT_GRAPHS]; /* Their Matrix.origin, or 0. */
    int local_depth; /* Above 0 inside an operation that has been divided already. */
} Run;

/* A NULL stream is not allowed; use run_begin_on_host for work that needs no device. */
void run_begin(Run *run, Stream *stream);
void run_begin_on_host(Run *run, Engine *engine);

/* Waits for the stream and drops the pins. The error and the timings stay readable. */
void run_end(Run *run);

/* What a run first reads inside a scope is pinned only until the scope closes, which waits for the
 * stream if there is anything to unpin. Views and derived items opened inside are then invalid;
 * references to matrices and buffers stay good. Scopes nest. */
typedef struct {
    Run *run;
    Pin *older; /* The newest pin that is not the scope's. */
} PinScope;

void pin_scope_close(const PinScope *scope);

int pin_scope_count(const PinScope *scope);

/* Until the end of the block. */
#define SCOPED_PINS(run) CLEANUP(pin_scope_close) const PinScope pin_scope = {(run), (run)->pins}

/* A part of a run's work that happens on another stream. It obeys the same control and deadline.
 * Ending it hands its error to the parent, and returns whether it went well. */
void run_begin_part(Run *part, const Run *parent, Stream *stream);
bool run_end_part(Run *part, Run *parent);

/* Fails the run with an error from elsewhere, if that is one. */
bool run_take_error(Run *run, const Error *error);

/* False, with the error set, once the run has failed, been cancelled or timed out. Any thread
 * working for the run may call it. If the run's turn has ended, it first waits for the next, except
 * while something is being derived, which other runs may be waiting for. */
bool run_continues(Run *run);

/* The same with no wait, for a caller that holds a lock or anything else that other runs need. */
bool run_continues_at_once(Run *run);

/* While this is set, every check by the calling thread is one at once. */
void thread_set_unparkable(bool is_unparkable);

double run_parked_ms(const Run *run);

/* An operation reports with run_progress, which is silent inside an algorithm or a plan. The
 * algorithm itself reports with run_progress_outer. */
void run_progress(Run *run, double fraction);
void run_progress_outer(Run *run, double fraction);

/* Waits until the stream has done all that was queued. */
bool run_wait(Run *run);

/* Adds a string literal to the job's `placement.kernel`. Plan building is left out. */
void run_note_kernel(Run *run, const char *name);

void run_note_walk(Run *run, uint64_t phases);

/* Marks a run that needs more than its device's whole budget, and returns its error to fail. */
Error *run_oversized_error(Run *run);

/* How many threads are worth waking for this many simple steps; at least 1. */
int run_threads(const Run *run, uint64_t steps);

/* Whether an operation that starts now is shared among ranks. */
static inline bool run_divides(const Run *run) {
    return run->comm && run->local_depth == 0 && run->plan_depth == 0;
}

static inline bool run_on_host(const Run *run) {
    return device_is_host(run->device);
}
