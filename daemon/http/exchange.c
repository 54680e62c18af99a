/* A request's life on the loop. libmicrohttpd calls exchange_advance with the headers, with each
 * piece of the body, and then until a reply is queued. Where the request must wait, its connection
 * is suspended; waking it too often is harmless, since the state is looked at afresh. */
#include "daemon/http/exchange.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/clock.h"
#include "proto/reply/problem.h"

enum {
    /* A larger body takes long enough to parse that it would hold up other requests. */
    MAX_BODY_ON_LOOP = SMALL_PIPE_BYTES,
    /* Clients that are still sending may miss an early reply, so this much of a refused body is
     * read and discarded first, or all of one that was admitted. */
    MAX_DISCARDED_BYTES = 256 << 20,
    RETRY_THREAD_MS = 50,
    STATUS_CLIENT_LEFT = 499,
};

Exchange *exchange_retain(Exchange *exchange) {
    __atomic_add_fetch(&exchange->references, 1, __ATOMIC_RELAXED);
    return exchange;
}

void exchange_release(void *argument) {
    Exchange *exchange = argument;
    if (__atomic_sub_fetch(&exchange->references, 1, __ATOMIC_ACQ_REL) == 0) {
        call_destroy(&exchange->call);
        text_free(&exchange->problem.body);
        free(exchange);
    }
}

static uint64_t declared_length(struct MHD_Connection *handle) {
    if (MHD_lookup_connection_value(handle, MHD_HEADER_KIND, MHD_HTTP_HEADER_TRANSFER_ENCODING)) {
        return UNKNOWN_LENGTH;
    }
    const char *text =
        MHD_lookup_connection_value(handle, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return text ? min_u64(strtoull(text, NULL, 10), INT64_MAX) : 0;
}

static Exchange *create_exchange(Connection *connection, const char *method, const char *path,
                                 uint64_t body_bytes) {
    Exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange) {
        return NULL;
    }
    Server *server = connection->server;
    call_init(&exchange->call, server->service, body_bytes, server_wake);
    exchange->server = server;
    exchange->references = 1;
    exchange->connection = connection;
    exchange->arrived_ms = clock_ms();
    exchange->watcher = (Watcher){.notify = server_wake, .context = exchange};
    serial_next(&server->serials, 'r', exchange->id);
    snprintf(exchange->method, sizeof exchange->method, "%s", method);
    snprintf(exchange->path, sizeof exchange->path, "%s", path);
    connection->exchange = exchange;
    server->exchange_count++;
    return exchange;
}

static enum MHD_Result send_problem(Exchange *exchange, const Error *error, const JobRecord *job) {
    exchange->code = status_code(error->status);
    exchange->fault = status_http(error->status) == 500 ? error->message : NULL;
    reply_with_problem(&exchange->problem, error, job);
    return send_reply(exchange, &exchange->problem);
}

static enum MHD_Result begin(struct MHD_Connection *handle, const char *method, const char *url,
                             const char *version, void **state) {
    Connection *connection =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    uint64_t body_bytes = declared_length(handle);
    RequestTarget target = split_target(url);
    Exchange *exchange =
        connection ? create_exchange(connection, method, target.path, body_bytes) : NULL;
    if (!exchange) {
        return MHD_NO;
    }
    *state = exchange;
    exchange->is_http_1_0 = strcmp(version, MHD_HTTP_VERSION_1_0) == 0;
    connection_expect(connection);
    note_upload_progress(exchange, true);
    exchange->is_admitted =
        admit_request(&exchange->call, exchange->server->routes, handle, method, target);
    if (exchange->is_admitted) {
        return MHD_YES;
    }
    exchange->refusal = *call_error(&exchange->call);
    bool client_waits =
        MHD_lookup_connection_value(handle, MHD_HEADER_KIND, MHD_HTTP_HEADER_EXPECT);
    if (client_waits || (body_bytes != UNKNOWN_LENGTH && body_bytes > MAX_DISCARDED_BYTES)) {
        return send_problem(exchange, &exchange->refusal, NULL);
    }
    return MHD_YES;
}

static void handle_on_io_thread(void *argument) {
    Exchange *exchange = argument;
    call_handle(&exchange->call);
    server_wake(exchange);
    exchange_release(exchange);
}

/* The call has a place for it. */
static bool start_io_thread(Exchange *exchange, Error *error) {
    if (io_thread_start(&exchange->server->service->io_threads, handle_on_io_thread,
                        exchange_retain(exchange), error)) {
        return true;
    }
    __atomic_sub_fetch(&exchange->references, 1, __ATOMIC_RELAXED);
    io_place_leave(&exchange->call.place);
    return false;
}

/* An upload waits for a place, since its client could not be told to retry until it had sent all.
 */
static void start_upload(Exchange *exchange) {
    Error ignored = {0};
    if (call_take_place(&exchange->call, IO_UPLOAD, &ignored)) {
        exchange->has_started = true;
        start_io_thread(exchange, &exchange->refusal);
    } else {
        drop_stalled_upload_for(exchange);
    }
}

/* Returns how many bytes were passed on or discarded. The handler starts only once the pipe is
 * full, so that a slow client with a small body holds no thread. */
static size_t pass_on(Exchange *exchange, const char *data, size_t size) {
    Call *call = &exchange->call;
    if (failed(&exchange->refusal) || call->route->body == BODY_NONE) {
        return size;
    }
    if (!check_body_size(call, exchange->received + size, &exchange->refusal)) {
        pipe_break(&call->upload);
        return size;
    }
    if (call->receiver) {
        if (!call->receiver->take(call->receiver, data, size)) {
            exchange->refusal = *call_error(call);
        }
        return size;
    }
    for (size_t taken = 0; taken < size;) {
        int64_t count = pipe_write(&call->upload, data + taken, size - taken, PIPE_POLL);
        if (count == 0 && !exchange->has_started) {
            start_upload(exchange);
        }
        if (count == PIPE_BROKEN || failed(&exchange->refusal)) {
            break;
        }
        if (count == 0) {
            return taken;
        }
        taken += (size_t)count;
    }
    return size;
}

static enum MHD_Result receive(Exchange *exchange, const char *data, size_t *size) {
    size_t taken = pass_on(exchange, data, *size);
    exchange->received += taken;
    *size -= taken;
    bool is_unwanted = failed(&exchange->refusal) || exchange->call.route->body == BODY_NONE;
    exchange->discarded += is_unwanted ? taken : 0;
    if (exchange->discarded > MAX_DISCARDED_BYTES &&
        (!exchange->is_admitted || exchange->received > body_limit(&exchange->call))) {
        return MHD_NO;
    }
    note_upload_progress(exchange, false);
    if (*size > 0) {
        connection_suspend(exchange->connection,
                           exchange->has_started ? 0 : clock_ms() + RETRY_THREAD_MS);
    } else {
        connection_credit(exchange->connection, taken);
    }
    return MHD_YES;
}

static void end_wait(Exchange *exchange, bool client_has_left) {
    Call *call = &exchange->call;
    job_unwatch(call->job, &exchange->watcher);
    call->client_has_left = client_has_left;
    call->after_wait(call);
    call->after_wait = NULL;
}

/* Returns whether the call must go on waiting for its job. */
static bool keeps_waiting(Exchange *exchange) {
    Call *call = &exchange->call;
    if (clock_ms() < call->wait_until_ms && !exchange->connection->has_hung_up &&
        job_watch(call->job, &exchange->watcher)) {
        return true;
    }
    end_wait(exchange, exchange->connection->has_hung_up);
    return false;
}

/* A job may have been done by now, so a lack of threads delays the reply and does not fail it. */
static void start_continuation(Exchange *exchange) {
    Call *call = &exchange->call;
    call->is_answered = false;
    Error ignored = {0};
    exchange->has_continuation_begun =
        call_take_place(call, IO_REPLY, &ignored) && start_io_thread(exchange, &ignored);
    if (exchange->has_continuation_begun) {
        connection_suspend(exchange->connection, 0);
    } else {
        call->is_answered = true;
        connection_suspend(exchange->connection, clock_ms() + RETRY_THREAD_MS);
    }
}

/* While its client is connected, only the daemon's stopping cancels a call. That client should
 * learn that it may try again. */
static void blame_shutdown(Call *call) {
    if (call_error(call)->status == STATUS_CANCELLED &&
        __atomic_load_n(&call->control.cancelled, __ATOMIC_RELAXED)) {
        error_clear(call_error(call));
        fail(call_error(call), STATUS_SHUTTING_DOWN,
             "the daemon is stopping, and cancelled this work; try again after its restart");
    }
}

static enum MHD_Result answer(Exchange *exchange) {
    Call *call = &exchange->call;
    pipe_finish(&call->upload);
    exchange->has_body_ended = true;
    if (!exchange->has_started && !failed(&exchange->refusal)) {
        exchange->has_started = true;
        bool is_large = exchange->received > MAX_BODY_ON_LOOP && call->route->body != BODY_ARRAY;
        if (!call->route->blocks && !is_large && call_is_quick(call)) {
            call_handle(call);
        } else if (call_take_place(call, IO_WORK, &exchange->refusal)) {
            start_io_thread(exchange, &exchange->refusal);
        }
    }
    if (failed(&exchange->refusal)) {
        return send_problem(exchange, &exchange->refusal, NULL);
    }
    if (!call_is_answered(call)) {
        connection_suspend(exchange->connection, 0);
        return MHD_YES;
    }
    if (call->is_streaming) {
        return send_reply(exchange, &call->reply);
    }
    if (call->after_wait && keeps_waiting(exchange)) {
        connection_suspend(exchange->connection,
                           isinf(call->wait_until_ms) ? 0 : call->wait_until_ms);
        return MHD_YES;
    }
    if (call->continuation && !exchange->has_continuation_begun) {
        start_continuation(exchange);
        return MHD_YES;
    }
    call_charge_reply(call);
    blame_shutdown(call);
    return failed(call_error(call)) ? send_problem(exchange, call_error(call), call->job)
                                    : send_reply(exchange, &call->reply);
}

enum MHD_Result exchange_advance(void *server, struct MHD_Connection *handle, const char *url,
                                 const char *method, const char *version, const char *data,
                                 size_t *size, void **state) {
    (void)server;
    Exchange *exchange = *state;
    if (!exchange) {
        return begin(handle, method, url, version, state);
    }
    if (exchange->connection->is_suspended) {
        return MHD_YES; /* The chunks that were already read are offered even so. */
    }
    return *size > 0 ? receive(exchange, data, size) : answer(exchange);
}

static void record_end(const Exchange *exchange, const JobRecord *job, bool is_complete) {
    Service *service = exchange->server->service;
    Tenant *tenant = exchange->call.tenant;
    const Route *route = exchange->call.route;
    unsigned status = exchange->status ? exchange->status : STATUS_CLIENT_LEFT;
    double ms = clock_ms() - exchange->arrived_ms;
    Labels labels = {.texts = {route ? route->method : "other", route ? route->path : "other"}};
    metrics_record(&tenant->metrics, METRIC_REQUEST_SECONDS, labels, ms);
    labels.number = status;
    metrics_record(&tenant->metrics, METRIC_REQUESTS, labels, ms);

    LogField fields[] = {
        log_text("id", exchange->id),
        log_text("client", exchange->connection->client),
        log_text("team", tenant->team),
        log_text("method", exchange->method),
        log_text("path", exchange->path),
        log_count("status", status),
        log_text("code", is_complete || exchange->code ? exchange->code : "disconnected"),
        log_text("detail", exchange->fault),
        log_text("job", job ? job->id : NULL),
        log_count("received", exchange->received),
        log_count("sent", exchange->sent),
        log_ms("ms", ms),
    };
    log_event(service->log, exchange->fault != NULL, "request", fields, COUNT_OF(fields));
}

void exchange_end(void *server, struct MHD_Connection *handle, void **state,
                  enum MHD_RequestTerminationCode reason) {
    (void)server;
    (void)handle;
    Exchange *exchange = *state;
    if (!exchange) {
        return;
    }
    Call *call = &exchange->call;
    JobRecord *job = call_is_answered(call) ? call->job : NULL;
    if (job && call->after_wait) {
        end_wait(exchange, true);
    }
    if (job && reason == MHD_REQUEST_TERMINATED_COMPLETED_OK) {
        call->job_needs_client = false;
    }
    __atomic_store_n(&call->control.cancelled, true, __ATOMIC_RELAXED);
    pipe_break(&call->upload);
    pipe_break(&call->download);
    record_end(exchange, job, reason == MHD_REQUEST_TERMINATED_COMPLETED_OK);

    connection_expect(exchange->connection);
    exchange->connection->exchange = NULL;
    exchange->connection = NULL;
    exchange->server->exchange_count--;
    *state = NULL;
    exchange_release(exchange);
}
