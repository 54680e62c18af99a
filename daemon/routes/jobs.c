#include <math.h>

#include "daemon/routes/routes.h"
#include "daemon/work/placing.h"
#include "engine/job/job.h"
#include "proto/request/selection.h"
#include "proto/request/values.h"

enum {
    DEFAULT_WAIT_SECONDS = 30,
    MAX_WAIT_SECONDS = 3600,
    CANCEL_WAIT_SECONDS = 2,
    DEFAULT_LISTED_JOBS = 1000,
};

static bool read_wait(const Input *input, void *target) {
    double *seconds = target;
    bool is_read = read_seconds(input, seconds);
    *seconds = fmin(*seconds, MAX_WAIT_SECONDS);
    return is_read;
}

static const Field WAIT_FIELDS[] = {{"wait", read_wait, .offset = 0}, {0}};

static bool reply_with_job(Call *call) {
    Reply *reply = &call->reply;
    reply->status = 200;
    reply->media_type = "application/json";
    if (!job_write_progress(call->job, &reply->body, false)) {
        reply->borrowed = call->job->document.data;
        reply->borrowed_length = call->job->document.length;
        reply->body.failed = call->job->document.failed;
    }
    return true;
}

void add_job_headers(Reply *reply, const JobRecord *job) {
    const JobWork *work = &job->work;
    reply_add_header(reply, "X-Job-Id", "%s", job->id);
    reply_add_header(reply, "X-Backend", "%s", work->placement.backend);
    reply_add_header(reply, "X-Kernel", "%s", work->outcome.kernel);
    reply_add_header(reply, "Server-Timing",
                     "queue;dur=%.4f, prefetch;dur=%.4f, plan;dur=%.4f, compute;dur=%.4f, "
                     "total;dur=%.4f",
                     work->started_ms - work->arrived_ms - work->gather_ms,
                     work->outcome.prefetch_ms, work->outcome.plan_ms, work->outcome.compute_ms,
                     job->ended_ms - work->arrived_ms);
}

bool start_job(Call *call, const JobRequest *parsed, const Conditions *conditions) {
    call->job = jobs_submit(call->service->jobs, &call->request, parsed, conditions, call->tenant,
                            call->role == ROLE_READER, call_error(call));
    call->job_needs_client = call->job && !parsed->store && !call->key;
    return call->job != NULL;
}

bool cancel_if_abandoned(Call *call) {
    if (!call->client_has_left || !call->job_needs_client || job_has_ended(call->job)) {
        return false;
    }
    job_cancel(call->job);
    fail(call_error(call), STATUS_CANCELLED,
         "the client closed its side of the connection, so the job was cancelled");
    return true;
}

static bool reply_to_submission(Call *call) {
    JobRecord *job = call->job;
    Reply *reply = &call->reply;
    if (cancel_if_abandoned(call)) {
        return false;
    }
    if (job_write_progress(job, &reply->body, true)) {
        reply->status = 202;
        reply->media_type = "application/json";
        reply_add_header(reply, "Location", "/v1/jobs/%s", job->id);
        return true;
    }
    if (!job_succeeded(job, call_error(call))) {
        return false;
    }
    if (job->work.parsed.is_exported) {
        call->continuation = export_own_result;
        return true;
    }
    return reply_with_job(call);
}

static bool check_job_rights(Call *call, const JobRequest *parsed) {
    return (!parsed->store || require_writer(call, "`store` a result")) &&
           (parsed->priority <= 0 || require_writer(call, "raise `priority` above 0"));
}

static bool read_and_start_job(Call *call, const ExportOptions *export) {
    JobRequest parsed;
    if (!read_job_request(&call->request, export, &parsed) || !check_job_rights(call, &parsed)) {
        return false;
    }
    parsed.keep |= call->key != NULL; /* For a repeat to find. */
    Conditions conditions = call_conditions(call, parsed.replace, parsed.if_version);
    if (parsed.store) {
        conditions.operand = request_found(&call->request, parsed.store);
        if (!check_new_name(call, parsed.store, KIND_ANY, &conditions)) {
            return false;
        }
    }
    return start_job(call, &parsed, &conditions);
}

/* A repeat comes with its job. */
bool submit_job(Call *call) {
    bool is_exported = json_object_get(call->query, "format") != NULL;
    double seconds = is_exported ? INFINITY : DEFAULT_WAIT_SECONDS;
    ExportOptions export;
    if (!read_format_query(&call->request, call->query, &export,
                           (FieldGroup){WAIT_FIELDS, &seconds}) ||
        (!call->job && !read_and_start_job(call, is_exported ? &export : NULL))) {
        return false;
    }
    call_await(call, seconds, reply_to_submission);
    return true;
}

bool find_job(Call *call) {
    call->job = jobs_find(call->service->jobs, call->tenant, call->name, call_error(call));
    return call->job != NULL;
}

/* A job that is not to be kept goes once its client has had the result in the form it asked for. */
static bool reply_to_poll(Call *call) {
    const JobRequest *parsed = &call->job->work.parsed;
    reply_with_job(call);
    if (!call->reply.borrowed || parsed->is_exported || call->client_has_left) {
        return true;
    }
    if (parsed->keep) {
        job_note_fetch(call->job, FETCHED_DOCUMENT);
    } else {
        job_forget(call->job);
    }
    return true;
}

bool poll_job(Call *call) {
    double seconds = 0;
    if (!call_read_query(call, WAIT_FIELDS, &seconds) || !find_job(call)) {
        return false;
    }
    call_await(call, seconds, reply_to_poll);
    return true;
}

bool delete_job(Call *call) {
    if (!find_job(call)) {
        return false;
    }
    bool is_fellow_readers = call->job->is_by_reader && call->job->tenant == call->tenant;
    if (!is_fellow_readers && !require_writer(call, "cancel or forget this job")) {
        return false;
    }
    if (job_has_ended(call->job)) {
        job_forget(call->job);
        call->reply.status = 204;
    } else {
        job_cancel(call->job);
        call_await(call, CANCEL_WAIT_SECONDS, reply_with_job);
    }
    return true;
}

typedef struct {
    JobState state;
    uint64_t limit;
} JobFilter;

bool list_jobs(Call *call) {
    static const Field FIELDS[] = {
        {"state", read_choice, .offset = offsetof(JobFilter, state), CHOICES(JOB_STATE_NAMES)},
        {"limit", read_count, .offset = offsetof(JobFilter, limit)},
        {0},
    };
    JobFilter filter = {JOB_STATE_COUNT, DEFAULT_LISTED_JOBS};
    if (!call_read_query(call, FIELDS, &filter)) {
        return false;
    }
    Writer writer = call_reply_json(call, 200);
    begin_array(&writer, "jobs");
    jobs_write_list(call->service->jobs, call->tenant, &writer, filter.state, filter.limit);
    end_array(&writer);
    end_document(&writer);
    return true;
}

bool explain_job(Call *call) {
    JobRequest parsed;
    Placement placement;
    if (!read_job_request(&call->request, NULL, &parsed) ||
        (parsed.store && !request_may_name(&call->request, parsed.store)) ||
        !job_check(&parsed.job, call_error(call)) ||
        !workers_place(call->service->workers, &parsed.job, parsed.priority, &placement,
                       call_error(call))) {
        return false;
    }
    Writer writer = call_reply_json(call, 200);
    write_explanation_members(&writer, &call->request, &parsed.job, &placement);
    end_document(&writer);
    return true;
}
