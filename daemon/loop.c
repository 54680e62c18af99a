#include "daemon/loop.h"

#include <malloc.h>
#include <omp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/cluster/lifetime.h"
#include "daemon/http/server.h"
#include "daemon/process/log_queue.h"
#include "daemon/process/signals.h"
#include "daemon/routes/routes.h"
#include "engine/base/clock.h"

/* The stages of stopping, counted from the end of --drain-timeout. */
enum { TICK_MS = 50, DISCONNECT_AFTER_MS = 1000, GIVE_UP_AFTER_MS = 4000 };

/* After a fault the daemon stays up this long, so that clients can learn what became of jobs. */
enum { LINGER_MS = 1000 };

enum { TICKS_PER_TRIM = 5000 / TICK_MS, TICKS_PER_SIZE_CHECK = 100 / TICK_MS };

typedef struct {
    Service *service;
    Server *server;
    Error *error;
    uv_loop_t uv;
    uv_timer_t tick;
    uv_async_t terminate;
    uv_async_t interrupt;
    uv_async_t hang_up;
    double cancel_at_ms; /* 0 until it starts to drain. */
    double linger_until_ms;
    bool has_had_signal;
    uv_work_t trim;
    bool is_trimming;
    uint64_t ticks_since_trim;
} Loop;

static void drain_until(Loop *loop, double deadline_ms) {
    __atomic_store_n(&loop->service->is_draining, true, __ATOMIC_RELAXED);
    warmups_cancel(&loop->service->warmups);
    if (loop->cancel_at_ms == 0 || deadline_ms < loop->cancel_at_ms) {
        loop->cancel_at_ms = deadline_ms;
    }
}

static void notice_fault(Loop *loop) {
    if (failed(loop->error)) {
        return;
    }
    const Device *device = service_poisoned_device(loop->service);
    if (device) {
        fail(loop->error, STATUS_DEVICE_FAULT,
             "device %d (%s) has a fault that only a restart cures", device->position,
             device->name);
    }
    if (device || !cluster_check(loop->error)) {
        log_error(loop->service->log, "%s; stopping", loop->error->message);
        loop->linger_until_ms = clock_ms() + LINGER_MS;
        drain_until(loop, loop->linger_until_ms);
    }
}

static void begin_stop(Loop *loop, const char *cause, double seconds) {
    drain_until(loop, clock_ms() + seconds * 1e3);
    log_notice(loop->service->log, "%s: admitting no more work, and stopping within %g seconds",
               cause, seconds);
}

static bool is_quiet(Loop *loop) {
    return server_is_idle(loop->server) &&
           jobs_tally(loop->service->jobs, &loop->service->operators).unfinished == 0 &&
           io_threads_running(&loop->service->io_threads) == 0 &&
           warmups_are_over(&loop->service->warmups);
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

static void wind_down(Loop *loop) {
    double overdue_ms = clock_ms() - loop->cancel_at_ms;
    if (is_quiet(loop) && clock_ms() >= loop->linger_until_ms) {
        signals_listen(NULL, NULL);
        server_stop(loop->server);
        uv_walk(&loop->uv, close_handle, NULL);
        return;
    }
    if (overdue_ms >= 0) {
        jobs_cancel_all(loop->service->jobs);
        server_cancel_calls(loop->server, overdue_ms >= DISCONNECT_AFTER_MS);
    }
    if (overdue_ms >= GIVE_UP_AFTER_MS) {
        /* All that was acknowledged is on disk already. */
        log_warning(loop->service->log, "some work ignored its cancellation; exiting without it");
        log_queue_drain();
        _exit(failed(loop->error) ? EXIT_FAILURE : EXIT_SUCCESS);
    }
}

static void trim_heap(uv_work_t *work) {
    (void)work;
    malloc_trim(0);
}

static void end_trim(uv_work_t *work, int status) {
    (void)status;
    Loop *loop = work->data;
    loop->is_trimming = false;
    loop->ticks_since_trim = 0;
}

static bool is_past_budget(const Loop *loop) {
    size_t resident_bytes = 0;
    uv_resident_set_memory(&resident_bytes);
    return resident_bytes > loop->service->engine->host.budget;
}

/* Freed memory makes the next job faster, but malloc would keep each gap in its heap for ever. */
static void return_freed_memory(Loop *loop) {
    uint64_t ticks = ++loop->ticks_since_trim;
    if (!loop->is_trimming &&
        (ticks >= TICKS_PER_TRIM || (ticks % TICKS_PER_SIZE_CHECK == 0 && is_past_budget(loop)))) {
        loop->is_trimming = true;
        loop->trim.data = loop;
        uv_queue_work(&loop->uv, &loop->trim, trim_heap, end_trim);
    }
}

static void on_tick(uv_timer_t *timer) {
    Loop *loop = timer->data;
    workers_expire(loop->service->workers);
    service_trim(loop->service);
    return_freed_memory(loop);
    notice_fault(loop);
    if (loop->cancel_at_ms == 0 && cluster_is_asked_to_stop()) {
        begin_stop(loop, "another process has had a signal", loop->service->config->drain_timeout);
    }
    log_flush(loop->service->log);
    if (loop->cancel_at_ms > 0) {
        wind_down(loop);
    }
}

/* A second signal ends the wait for running work. */
static void on_signal(uv_async_t *handle) {
    Loop *loop = handle->data;
    bool is_second = loop->has_had_signal || failed(loop->error);
    loop->has_had_signal = true;
    begin_stop(loop, handle == &loop->terminate ? "SIGTERM" : "SIGINT",
               is_second ? 0 : loop->service->config->drain_timeout);
    wind_down(loop);
}

static void on_hang_up(uv_async_t *handle) {
    Service *service = ((Loop *)handle->data)->service;
    Error error = {0};
    if (service_reload_access(service, &error)) {
        log_notice(service->log, "SIGHUP: the token files and teams, if any, were read again");
    } else {
        log_error(service->log, "SIGHUP: the old tokens stand: %s", error.message);
    }
}

static void pass_signal(void *context, int number) {
    Loop *loop = context;
    uv_async_send(number == SIGTERM  ? &loop->terminate
                  : number == SIGINT ? &loop->interrupt
                                     : &loop->hang_up);
}

static void watch_signal(Loop *loop, uv_async_t *handle, uv_async_cb react) {
    uv_async_init(&loop->uv, handle, react);
    handle->data = loop;
}

bool loop_run(Service *service, const Listener *listener, Error *error) {
    omp_pause_resource_all(
        omp_pause_soft); /* The restore's idle threads would slow the workers'. */
    Loop loop = {.service = service, .error = error};
    int status = uv_loop_init(&loop.uv);
    if (status < 0) {
        return fail(error, STATUS_INTERNAL, "cannot start the event loop: %s", uv_strerror(status));
    }
    loop.server = server_start(service, ROUTES, listener, &loop.uv, error);
    if (loop.server) {
        watch_signal(&loop, &loop.terminate, on_signal);
        watch_signal(&loop, &loop.interrupt, on_signal);
        watch_signal(&loop, &loop.hang_up, on_hang_up);
        signals_listen(pass_signal, &loop);
        uv_timer_init(&loop.uv, &loop.tick);
        loop.tick.data = &loop;
        uv_timer_start(&loop.tick, on_tick, TICK_MS, TICK_MS);
        log_notice(service->log, "sparsed " SPARSED_VERSION " is listening on %s", listener->url);
        uv_run(&loop.uv, UV_RUN_DEFAULT);
        server_free(loop.server);
    }
    uv_loop_close(&loop.uv);
    return !failed(error);
}
