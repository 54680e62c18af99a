#include "daemon/http/call.h"

#include <stdarg.h>

#include "daemon/http/idempotency.h"
#include "engine/base/clock.h"
#include "proto/reply/problem.h"
#include "proto/request/job.h"

enum {
    UPLOAD_PIPE_BYTES = 4 << 20,
    DOWNLOAD_PIPE_BYTES = 1 << 20,
    /* A full budget must not keep clients from seeing what fills it. */
    UNCHARGED_REPLY_BYTES = 128 << 10,
};

static Graph *find_in_catalog(void *catalog, const char *name) {
    return catalog_find(catalog, name);
}

void call_init(Call *call, Service *service, uint64_t body_bytes, void (*wake)(void *call)) {
    *call = (Call){
        .service = service, .tenant = &service->operators, .body_bytes = body_bytes, .wake = wake};
    run_begin_on_host(&call->run, service->engine);
    call->run.control = &call->control;
    call->request = (Request){.engine = service->engine,
                              .names = {find_in_catalog, service->catalog, call->prefix},
                              .error = call_error(call),
                              .control = &call->control};
    pipe_init(&call->upload, max_u64(1, min_u64(body_bytes, UPLOAD_PIPE_BYTES)), wake, call);
    pipe_init(&call->download, DOWNLOAD_PIPE_BYTES, wake, call);
}

static void drop_receiver(Call *call) {
    if (call->receiver) {
        call->receiver->destroy(call->receiver);
        call->receiver = NULL;
    }
}

void call_destroy(Call *call) {
    drop_receiver(call);
    request_free(&call->request);
    json_decref(call->query);
    if (call->job_needs_client && !job_has_ended(call->job)) {
        job_cancel(call->job);
    }
    job_release(call->job);
    text_free(&call->reply.body);
    charge_free(&call->reply_charge);
    pipe_destroy(&call->upload);
    pipe_destroy(&call->download);
}

bool call_is_answered(const Call *call) {
    return __atomic_load_n(&call->is_answered, __ATOMIC_ACQUIRE);
}

bool call_take_place(Call *call, IoPool pool, Error *error) {
    return io_place_take(&call->place, &call->service->io_threads, tenant_io_share(call->tenant),
                         pool, error);
}

void call_charge_reply(Call *call) {
    Text *body = &call->reply.body;
    if (body->failed) {
        fail(call_error(call), STATUS_NO_MEMORY, "the system refused memory for the reply");
    } else if (body->length > UNCHARGED_REPLY_BYTES) {
        text_shrink(body);
        charge_set(&call->reply_charge, call->service->engine, body->capacity, call_error(call));
    }
    if (failed(call_error(call))) {
        text_free(body);
    }
}

static void mark_answered(Call *call) {
    __atomic_store_n(&call->is_answered, true, __ATOMIC_RELEASE);
}

void reply_add_header(Reply *reply, const char *name, const char *format, ...) {
    if (reply->header_count == MAX_REPLY_HEADERS) {
        return;
    }
    HttpHeader *header = &reply->headers[reply->header_count++];
    header->name = name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(header->value, sizeof header->value, format, arguments);
    va_end(arguments);
}

void reply_with_problem(Reply *reply, const Error *error, const JobRecord *job) {
    reply->status = (unsigned)status_http(error->status);
    reply->media_type = "application/problem+json";
    Writer writer = begin_document(&reply->body);
    write_problem_members(&writer, error);
    if (job) {
        write_string(&writer, "job", job->id);
    }
    end_document(&writer);
}

/* Once a stream has begun its status is sent, so a failure can only cut it off. */
static void end_stream(Call *call) {
    if (!failed(call_error(call)) && text_flush(&call->reply.body)) {
        pipe_finish(&call->download);
    } else {
        pipe_break(&call->download);
    }
}

/* Each I/O thread that computes starts an OpenMP team of its own, and OpenMP ends the process if
 * the system refuses it a thread. So a crowd of I/O threads gets smaller teams. */
static int team_size(const Service *service) {
    enum { FULL_TEAMS = 4 };
    uint64_t io_threads = max_u64(io_threads_working(&service->io_threads), FULL_TEAMS);
    return (int)max_u64((uint64_t)service->engine->threads * FULL_TEAMS / io_threads, 1);
}

static bool read_input(Call *call) {
    if (call->has_read_input) {
        return !failed(call_error(call));
    }
    call->has_read_input = true;
    if (call->receiver) {
        return call->receiver->finish(call->receiver);
    }
    bool is_json = call->route->body == BODY_JSON || call->route->body == BODY_JOB;
    return !is_json || request_read_body(&call->request, call_body(call));
}

bool call_is_quick(Call *call) {
    return call->route->body != BODY_JOB || !read_input(call) ||
           !job_is_slow_to_check(&call->request);
}

static bool handle_request(Call *call) {
    return read_input(call) && (call->key ? handle_once(call) : call->route->handle(call));
}

void call_handle(Call *call) {
    call->run.threads = team_size(call->service);
    if (!(call->continuation ? call->continuation(call) : handle_request(call))) {
        fail(call_error(call), STATUS_INTERNAL, "the request failed, and gave no cause");
    }
    run_end(&call->run);
    request_free(&call->request);
    drop_receiver(call);
    pipe_break(&call->upload); /* The loop discards whatever was not read. */
    if (call->is_streaming) {
        end_stream(call);
    }
    io_place_leave(&call->place);
    mark_answered(call);
}

bool call_read_query(Call *call, const Field *fields, void *target) {
    Input input = query_input(&call->request, call->query);
    return read_object(&input, (FieldGroup[]){{fields, target}, {0}});
}

bool require_writer(Call *call, const char *action) {
    return call->role == ROLE_WRITER ||
           fail(call_error(call), STATUS_FORBIDDEN, "a read token may not %s; use a token from %s",
                action, call->tenant->team ? "the team's `tokens`" : "--token-file");
}

static int64_t read_upload(void *context, void *destination, size_t capacity, Error *error) {
    Call *call = context;
    int64_t count = pipe_read(&call->upload, destination, capacity, PIPE_BLOCK);
    if (count == PIPE_BROKEN) {
        fail(error, STATUS_BAD_REQUEST, "the body was cut off; send it again");
        return -1;
    }
    if (call->key && count > 0) {
        digest_add(&call->body_digest, destination, (size_t)count);
    }
    for (int64_t i = 0; call->may_be_stripped && i < count; i++) {
        char byte = ((const char *)destination)[i];
        call->may_be_stripped = byte != '\n' && byte != '\r' && byte != '\0';
    }
    return count == PIPE_END ? 0 : count;
}

ByteSource call_body(Call *call) {
    return (ByteSource){read_upload, call};
}

bool call_finish_body(Call *call) {
    char discarded[16 << 10];
    int64_t count = 0;
    do {
        count = read_upload(call, discarded, sizeof discarded, call_error(call));
    } while (count > 0);
    return count == 0;
}

Writer call_reply_json(Call *call, unsigned status) {
    call->reply.status = status;
    call->reply.media_type = "application/json";
    return begin_document(&call->reply.body);
}

/* A body that fits the Text's buffer never gets here, and is sent with its length. */
static bool write_download(void *context, const void *bytes, size_t count) {
    Call *call = context;
    if (!call->is_streaming) {
        /* The reply to a job that is done is never refused. It keeps the place that it has. */
        Error ignored = {0};
        call_take_place(call, IO_EXPORT, call->continuation ? &ignored : call_error(call));
        if (failed(call_error(call))) {
            return false;
        }
        call->is_streaming = true;
        mark_answered(call);
        call->wake(call);
    }
    for (size_t sent = 0; sent < count;) {
        int64_t taken =
            pipe_write(&call->download, (const char *)bytes + sent, count - sent, PIPE_BLOCK);
        if (taken < 0) {
            return false;
        }
        sent += (size_t)taken;
    }
    return true;
}

Text *call_reply_stream(Call *call, const char *media_type) {
    call->reply.status = 200;
    call->reply.media_type = media_type;
    call->reply.body.sink = (ByteSink){write_download, call};
    return &call->reply.body;
}

void call_await(Call *call, double seconds, Handler *after) {
    call->wait_until_ms = clock_ms() + seconds * 1e3;
    call->after_wait = after;
}
