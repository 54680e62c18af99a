#include "daemon/service/jobs.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "daemon/service/execution.h"
#include "daemon/service/job_table.h"
#include "daemon/service/service.h"
#include "engine/base/clock.h"
#include "engine/device/memory.h"

static int compare_ids(const void *a, const void *b) {
    return strcmp(a, b);
}

static JobRecord *job_retain(JobRecord *job) {
    __atomic_add_fetch(&job->references, 1, __ATOMIC_RELAXED);
    return job;
}

void job_release(JobRecord *job) {
    if (job && __atomic_sub_fetch(&job->references, 1, __ATOMIC_ACQ_REL) == 0) {
        request_free(&job->work.gathered);
        request_free(&job->work.request);
        result_free(&job->result);
        entries_free(&job->picked);
        memory_free(job->dense.values);
        text_free(&job->document);
        charge_free(&job->charge);
        free(job);
    }
}

Jobs *jobs_create(Service *service, Error *error) {
    Jobs *jobs = calloc(1, sizeof *jobs);
    if (!jobs) {
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the table of jobs");
        return NULL;
    }
    uint64_t given = service->config->max_result_memory;
    jobs->service = service;
    jobs->max_kept_bytes = given ? given : service->engine->host.budget / 8;
    jobs->serials = serial_start();
    pthread_mutex_init(&jobs->lock, NULL);
    TAILQ_INIT(&jobs->unfinished);
    TAILQ_INIT(&jobs->kept);
    return jobs;
}

static void release_node(void *job) {
    job_release(job);
}

void jobs_destroy(Jobs *jobs) {
    if (jobs) {
        tdestroy(jobs->by_id, release_node);
        pthread_mutex_destroy(&jobs->lock);
        free(jobs);
    }
}

static bool check_max_jobs(const Tenant *tenant, Error *error) {
    return tenant->tally.unfinished < __atomic_load_n(&tenant->max_jobs, __ATOMIC_RELAXED) ||
           fail(error, STATUS_QUEUE_FULL,
                "the team has %" PRIu64 " jobs that wait or run, and `max_jobs` allows no more; "
                "try again shortly",
                tenant->tally.unfinished);
}

static bool list_job(Jobs *jobs, JobRecord *job, Error *error) {
    pthread_mutex_lock(&jobs->lock);
    bool is_listed = check_max_jobs(job->tenant, error) &&
                     (tsearch(job, &jobs->by_id, compare_ids) ||
                      fail(error, STATUS_NO_MEMORY, "the system refused memory for the job"));
    if (is_listed) {
        job->is_listed = true;
        job_retain(job);
        TAILQ_INSERT_HEAD(&jobs->unfinished, job, link);
        jobs->tally.unfinished++;
        job->tenant->tally.unfinished++;
    }
    pthread_mutex_unlock(&jobs->lock);
    return is_listed;
}

static void leave_unfinished(Jobs *jobs, JobRecord *job) {
    TAILQ_REMOVE(&jobs->unfinished, job, link);
    jobs->tally.unfinished--;
    job->tenant->tally.unfinished--;
}

void jobs_unlist(Jobs *jobs, JobRecord *job) {
    tdelete(job, &jobs->by_id, compare_ids);
    job->is_listed = false;
    if (job->has_ended) {
        leave_kept(jobs, job);
    } else {
        leave_unfinished(jobs, job);
    }
}

/* Returns whether it was there, and so whether the table's reference is now the caller's. */
static bool take_from_table(JobRecord *job) {
    Jobs *jobs = job->service->jobs;
    pthread_mutex_lock(&jobs->lock);
    bool was_listed = job->is_listed;
    if (was_listed) {
        jobs_unlist(jobs, job);
    }
    pthread_mutex_unlock(&jobs->lock);
    return was_listed;
}

void job_forget(JobRecord *job) {
    if (take_from_table(job)) {
        job_release(job);
    }
}

JobRecord *jobs_submit(Jobs *jobs, Request *request, const JobRequest *parsed,
                       const Conditions *conditions, Tenant *tenant, bool is_by_reader,
                       Error *error) {
    JobRecord *job = calloc(1, sizeof *job);
    if (!job) {
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the job");
        return NULL;
    }
    serial_next(&jobs->serials, 'j', job->id);
    job->references = 2; /* The caller's and the task's. */
    job->service = jobs->service;
    job->tenant = tenant;
    job->is_by_reader = is_by_reader;
    job->is_transient = !parsed->keep;
    job->work.arrived_ms = clock_ms();
    job->work.parsed = *parsed;
    job->work.conditions = conditions ? *conditions : (Conditions){0};
    job->work.request = *request;
    *request = (Request){0};
    if (charge_set(&job->charge, jobs->service->engine, sizeof *job, error) &&
        execution_prepare(job, error) && list_job(jobs, job, error) &&
        workers_submit(jobs->service->workers, &job->work.task, error)) {
        return job;
    }
    /* The task's reference goes, and the table's. The caller's is the last to be released. */
    __atomic_sub_fetch(&job->references, 1 + take_from_table(job), __ATOMIC_RELAXED);
    job_release(job);
    return NULL;
}

JobRecord *jobs_find(Jobs *jobs, const Tenant *viewer, const char *id, Error *error) {
    pthread_mutex_lock(&jobs->lock);
    JobRecord **node = tfind(id, &jobs->by_id, compare_ids);
    JobRecord *job = node && tenant_sees(viewer, (*node)->tenant) ? job_retain(*node) : NULL;
    pthread_mutex_unlock(&jobs->lock);
    if (!job) {
        fail(error, STATUS_NOT_FOUND,
             "there is no job \"%.64s\"; finished jobs are kept for a while, and not across "
             "restarts, so use `store` for a result that must last",
             id);
    }
    return job;
}

void job_move(JobRecord *job, const Placement *placement) {
    pthread_mutex_lock(&job->service->jobs->lock);
    job->work.placement = *placement;
    pthread_mutex_unlock(&job->service->jobs->lock);
}

void job_set_call(JobRecord *job, OperationCall call) {
    pthread_mutex_lock(&job->service->jobs->lock);
    job->work.parsed.job.call = call;
    pthread_mutex_unlock(&job->service->jobs->lock);
}

bool job_claim_quota(JobRecord *job, Error *error) {
    Quota *quota = &job->tenant->quota;
    if (quota_limit(quota) == NO_QUOTA) {
        return true;
    }
    pthread_mutex_lock(&job->service->jobs->lock);
    bool is_transient = job->is_transient;
    pthread_mutex_unlock(&job->service->jobs->lock);
    uint64_t bytes = is_transient ? 0 : bytes_kept_by(job, &job->work.outcome.result);
    const char *advice =
        "delete a graph or a result, or wait for the job with `keep: false` and no Idempotency-Key";
    if (!quota_claim(quota, bytes, advice, error)) {
        return false;
    }
    job->kept_bytes = bytes;
    return true;
}

void job_publish(JobRecord *job) {
    Jobs *jobs = job->service->jobs;
    job->ended_ms = clock_ms();
    uint64_t kept_bytes = bytes_kept_by(job, &job->result);
    pthread_mutex_lock(&jobs->lock);
    leave_unfinished(jobs, job);
    join_kept(jobs, job, kept_bytes);
    __atomic_store_n(&job->has_ended, true, __ATOMIC_RELEASE);
    if (job->is_transient) { /* The task's reference outlasts the table's. */
        jobs_unlist(jobs, job);
        __atomic_sub_fetch(&job->references, 1, __ATOMIC_RELAXED);
    }
    if (job->work.warmup) { /* Before the reply, so that its client finds it under way. */
        warmup_start(job->work.warmup, &job->work.request);
    }
    while (!LIST_EMPTY(&job->watchers)) {
        Watcher *watcher = LIST_FIRST(&job->watchers);
        LIST_REMOVE(watcher, link);
        watcher->is_listed = false;
        watcher->notify(watcher->context);
    }
    pthread_mutex_unlock(&jobs->lock);
    request_free(&job->work.gathered);
    request_free(&job->work.request);
    trim_after(jobs, job);
    job_release(job);
}

bool job_has_ended(const JobRecord *job) {
    return __atomic_load_n(&job->has_ended, __ATOMIC_ACQUIRE);
}

bool job_succeeded(const JobRecord *job, Error *error) {
    const Error *cause = &job->work.task.error;
    return !failed(cause) || fail(error, cause->status, "%s", cause->message);
}

void job_cancel(JobRecord *job) {
    workers_cancel(job->service->workers, &job->work.task);
}

/* workers_expire then finishes those that are queued. */
void jobs_cancel_all(Jobs *jobs) {
    pthread_mutex_lock(&jobs->lock);
    for (JobRecord *job = TAILQ_FIRST(&jobs->unfinished); job; job = TAILQ_NEXT(job, link)) {
        __atomic_store_n(&job->work.control.cancelled, true, __ATOMIC_RELAXED);
    }
    pthread_mutex_unlock(&jobs->lock);
}

bool job_watch(JobRecord *job, Watcher *watcher) {
    pthread_mutex_lock(&job->service->jobs->lock);
    bool is_under_way = !job->has_ended;
    if (is_under_way && !watcher->is_listed) {
        watcher->is_listed = true;
        LIST_INSERT_HEAD(&job->watchers, watcher, link);
    }
    pthread_mutex_unlock(&job->service->jobs->lock);
    return is_under_way;
}

void job_unwatch(JobRecord *job, Watcher *watcher) {
    pthread_mutex_lock(&job->service->jobs->lock);
    if (watcher->is_listed) {
        watcher->is_listed = false;
        LIST_REMOVE(watcher, link);
    }
    pthread_mutex_unlock(&job->service->jobs->lock);
}

bool job_write_progress(JobRecord *job, Text *text, bool must_keep) {
    pthread_mutex_lock(&job->service->jobs->lock);
    bool is_under_way = !job->has_ended;
    if (is_under_way) {
        job->is_transient &= !must_keep;
        job->is_polled = true;
        JobReport report = execution_report(job);
        Writer writer = begin_document(text);
        write_job_summary(&writer, &report);
        end_document(&writer);
    }
    pthread_mutex_unlock(&job->service->jobs->lock);
    return is_under_way;
}

bool job_listing(Run *host, const JobRequest *parsed, const Result *result, const Entries *picked,
                 Listing *listing) {
    const Selection *selection = &parsed->selection;
    if (!result->whole || selection_is_range(selection)) {
        return listing_of_range(host, result, selection->offset, selection->limit, listing);
    }
    *listing = listing_of_selected(result, selection, picked);
    return true;
}

static bool write_if_in_state(Writer *writer, const JobRecord *job, JobState state) {
    JobReport report = job->has_ended ? (JobReport){.state = job->state} : execution_report(job);
    if ((state != JOB_STATE_COUNT && report.state != state) ||
        (job->has_ended && job->document.failed)) {
        return false;
    }
    if (job->has_ended) {
        write_key(writer, NULL);
        text_bytes(writer->text, job->document.data, job->summary_length);
    } else {
        begin_object(writer, NULL);
        write_job_summary(writer, &report);
    }
    end_object(writer);
    return true;
}

void jobs_write_list(Jobs *jobs, const Tenant *viewer, Writer *writer, JobState state,
                     uint64_t limit) {
    pthread_mutex_lock(&jobs->lock);
    const struct JobList *lists[] = {&jobs->unfinished, &jobs->kept};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (JobRecord *job = TAILQ_FIRST(lists[i]); job && limit; job = TAILQ_NEXT(job, link)) {
            limit -= tenant_sees(viewer, job->tenant) && write_if_in_state(writer, job, state);
        }
    }
    pthread_mutex_unlock(&jobs->lock);
}

JobTally jobs_tally(Jobs *jobs, const Tenant *viewer) {
    pthread_mutex_lock(&jobs->lock);
    JobTally tally = viewer->team ? viewer->tally : jobs->tally;
    pthread_mutex_unlock(&jobs->lock);
    return tally;
}
