#include <math.h>

#include "daemon/routes/routes.h"
#include "engine/job/check.h"
#include "proto/request/values.h"

enum {
    DEFAULT_WAIT_SECONDS = 30,
    MAX_WAIT_SECONDS = 3600,
    CANCEL_WAIT_SECONDS = 2,
    DEFAULT_LISTED_JOBS = 1000,
};

static bool read_wait(Call *call, double *seconds) {
    static const Field FIELDS[] = {{"wait", read_seconds, .offset = 0}, {0}};
    bool is_read = call_read_query(call, FIELDS, seconds);
    *seconds = fmin(*seconds, MAX_WAIT_SECONDS);
    return is_read;
}

static bool reply_with_job(Call *call) {
    Reply *reply = &call->reply;
    reply->status = 200;
    reply->media_type = "application/json";
    if (!job_write_progress(call->job, &reply->body)) {
        reply->borrowed = call->job->document.data;
        reply->borrowed_length = call->job->document.length;
        reply->body.failed = call->job->document.failed;
    }
    return true;
}

static bool reply_to_submission(Call *call) {
    Reply *reply = &call->reply;
    reply_with_job(call);
    if (reply->borrowed) {
        return job_succeeded(call->job, call_error(call));
    }
    reply->status = 202;
    snprintf(reply->location, sizeof reply->location, "/v1/jobs/%s", call->job->id);
    return true;
}

static bool check_job_rights(Call *call, const JobRequest *parsed) {
    return (!parsed->store || require_writer(call, "`store` a result")) &&
           (parsed->priority <= 0 || require_writer(call, "raise `priority` above 0"));
}

bool submit_job(Call *call) {
    double seconds = DEFAULT_WAIT_SECONDS;
    JobRequest parsed;
    if (!read_wait(call, &seconds) || !read_job_request(&call->request, &parsed) ||
        !check_job_rights(call, &parsed) ||
        (parsed.store && !check_new_name(call, parsed.store, KIND_ANY, parsed.replace))) {
        return false;
    }
    call->job = jobs_submit(call->service->jobs, &call->request, &parsed, call->role == ROLE_READER,
                            call_error(call));
    if (call->job) {
        call_await(call, seconds, reply_to_submission);
    }
    return call->job != NULL;
}

static bool find_job(Call *call) {
    call->job = jobs_find(call->service->jobs, call->name, call_error(call));
    return call->job != NULL;
}

bool poll_job(Call *call) {
    double seconds = 0;
    if (!read_wait(call, &seconds) || !find_job(call)) {
        return false;
    }
    call_await(call, seconds, reply_with_job);
    return true;
}

bool delete_job(Call *call) {
    if (!find_job(call) ||
        (!call->job->is_by_reader && !require_writer(call, "cancel or forget this job"))) {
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
    jobs_write_list(call->service->jobs, &writer, filter.state, filter.limit);
    end_array(&writer);
    end_document(&writer);
    return true;
}

bool explain_job(Call *call) {
    JobRequest parsed;
    Placement placement;
    if (!read_job_request(&call->request, &parsed) || !job_check(&parsed.job, call_error(call)) ||
        !lanes_place(call->service->lanes, &parsed.job, parsed.priority, &placement,
                     call_error(call))) {
        return false;
    }
    Writer writer = call_reply_json(call, 200);
    write_explanation_members(&writer, &call->request, &parsed.job, &placement);
    end_document(&writer);
    return true;
}
