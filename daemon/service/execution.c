#include "daemon/service/execution.h"

#include <math.h>

#include "daemon/service/cluster_jobs.h"
#include "daemon/service/service.h"
#include "daemon/work/placing.h"
#include "engine/base/clock.h"
#include "engine/device/memory.h"
#include "engine/job/store.h"
#include "engine/schedule/kernels.h"
#include "proto/reply/problem.h"
#include "proto/request/form.h"

enum { MAX_SUMMARY_BYTES = 16 << 10 };

static void gather(JobRecord *job, Run *run) {
    JobWork *work = &job->work;
    OperationCall call;
    request_free(&work->gathered); /* It may have run out of memory beside other work. */
    if (cluster_gather(run, &work->request, &work->parsed, &work->gathered, &call)) {
        job_set_call(job, call);
        double gather_ms = clock_ms() - work->started_ms;
        __atomic_store(&work->gather_ms, &gather_ms, __ATOMIC_RELAXED);
    }
}

static bool execute(JobRecord *job, Run *run) {
    JobWork *work = &job->work;
    History *history = workers_history(job->service->workers);
    return work->placement.processes > 0
               ? cluster_execute(run, history, &work->request, &work->parsed, &work->outcome)
               : history_execute(history, run, &work->parsed.job, &work->outcome);
}

static void perform_job(Task *task, Run *run) {
    JobWork *work = &((JobRecord *)task->context)->work;
    if (task->is_long && !work->placement.is_long) {
        Placement moved = work->placement;
        moved.is_long = true;
        job_move(task->context, &moved);
    }
    double now = clock_ms();
    __atomic_store(&work->started_ms, &now, __ATOMIC_RELAXED);
    __atomic_store_n(&work->is_set_back, false, __ATOMIC_RELAXED);
    if (work->placement.gathers) {
        gather(task->context, run);
        return;
    }
    Dense *dense = &((JobRecord *)task->context)->dense;
    work->parsed.job.panels = work->placement.panels;
    const JobRequest *parsed = &work->parsed;
    if (!execute(task->context, run) ||
        (parsed->array.ndim > 0 &&
         !result_to_dense(run, work->outcome.result.whole, parsed->export.fill, dense))) {
        memory_free(dense->values);
        *dense = (Dense){0};
        outcome_free(&work->outcome);
    }
    bool may_go_again = run->error.status == STATUS_NO_MEMORY ||
                        __atomic_load_n(&work->control.must_yield, __ATOMIC_RELAXED);
    __atomic_store_n(&work->is_set_back, may_go_again, __ATOMIC_RELAXED);
    work->outcome.prefetch_ms += work->gather_ms;
    work->missed_plan = run->missed_plan;
    const Graph *whole = work->outcome.result.whole;
    bool is_streamed = work->outcome.streamed_bytes > 0; /* Its result may be on the host. */
    task->kept_bytes = whole && work->parsed.keep && !is_streamed ? matrix_bytes(whole->matrix) : 0;
}

JobReport execution_report(const JobRecord *job) {
    const JobWork *work = &job->work;
    double now = clock_ms();
    double started_ms = 0;
    __atomic_load(&work->started_ms, &started_ms, __ATOMIC_RELAXED);
    bool is_running = started_ms > 0 && !__atomic_load_n(&work->is_set_back, __ATOMIC_RELAXED);
    double parked_ms = 0;
    __atomic_load(&work->task.turn.parked_ms, &parked_ms, __ATOMIC_RELAXED);
    double gather_ms = 0;
    __atomic_load(&work->gather_ms, &gather_ms, __ATOMIC_RELAXED);
    double waited_ms = (started_ms > 0 ? started_ms : now) - work->arrived_ms - gather_ms;
    return (JobReport){
        .id = job->id,
        .state = is_running ? JOB_RUNNING : JOB_QUEUED,
        .progress = __atomic_load_n(&work->control.progress_ppm, __ATOMIC_RELAXED) / 1e6,
        .job = &work->parsed.job,
        .request = &work->request,
        .placement = &work->placement,
        .queue_ms = fmax(waited_ms, 0) + parked_ms,
        .total_ms = now - work->arrived_ms,
    };
}

typedef struct {
    JobRecord *job;
    Run run;
} DocumentWriting;

static bool may_document_grow(void *context, size_t capacity) {
    DocumentWriting *writing = context;
    Run *run = &writing->run;
    return run_continues(run) && charge_set(&writing->job->charge, run->engine,
                                            sizeof(JobRecord) + capacity, &run->error);
}

/* The document's end comes first, with room for the rest, since it may be too large to write. */
static void write_result(JobRecord *job) {
    JobWork *work = &job->work;
    if (work->parsed.is_exported) {
        job->picked = work->outcome.shown;
        work->outcome.shown = (Entries){.type = job->picked.type};
    }
    DocumentWriting writing = {.job = job};
    Run *run = &writing.run;
    run_begin_on_host(run, job->service->engine);
    run->control = &work->control;
    run->deadline_ms = work->task.deadline_ms;

    Text *document = &job->document;
    document->limit = (TextLimit){may_document_grow, &writing};
    Writer writer = {.text = document, .needs_comma = true};
    write_job_result(&writer, &work->parsed.job, &work->outcome);
    if (work->parsed.store) {
        text_reserve(document, MAX_SUMMARY_BYTES);
    }
    document->limit = (TextLimit){0};
    run_end(run);

    if (failed(&run->error) && run->error.status != STATUS_NO_MEMORY) {
        work->task.error = run->error;
    } else if (document->failed) {
        fail(&work->task.error, STATUS_NO_MEMORY,
             "the reply does not fit in memory; give a lower `limit`, or `?format=json`, which "
             "streams it");
    }
}

static JobReport write_summary(JobRecord *job) {
    const Error *error = &job->work.task.error;
    JobReport report = execution_report(job);
    report.outcome = &job->work.outcome;
    if (failed(error)) {
        report.state = error->status == STATUS_CANCELLED ? JOB_CANCELLED : JOB_FAILED;
        report.error = error;
        text_free(&job->document);
        entries_free(&job->picked);
    } else {
        report.state = JOB_DONE;
        report.progress = 1;
    }
    SCOPED_TEXT summary = {0};
    Writer writer = begin_document(&summary);
    write_job_summary(&writer, &report);
    Text *document = &job->document;
    document->failed |= summary.failed;
    if (text_reserve(document, summary.length)) {
        memmove(document->data + summary.length, document->data, document->length);
        memcpy(document->data, summary.data, summary.length);
        document->length += summary.length;
    }
    job->summary_length = summary.length;
    end_document(&(Writer){.text = document});
    text_shrink(document);
    charge_force(&job->charge, job->service->engine, sizeof *job + document->capacity);
    return report;
}

static void record_end(const JobRecord *job, const JobReport *report) {
    const char *operation = report->job->call.operation->name;
    const char *backend = report->placement->backend;
    const char *state = JOB_STATE_NAMES[report->state];
    Metrics *metrics = &job->tenant->metrics;
    metrics_record(metrics, METRIC_JOBS, (Labels){.texts = {operation, backend, state}}, 0);
    metrics_record(metrics, METRIC_JOB_SECONDS, (Labels){.texts = {operation, backend}},
                   report->total_ms);
    metrics_record(metrics, METRIC_QUEUE_SECONDS, (Labels){.texts = {backend}}, report->queue_ms);

    const Error *error = report->error;
    LogField fields[] = {
        log_text("id", report->id),
        log_text("team", job->tenant->team),
        log_text("op", operation),
        log_text("graph", job_graph(report->job) ? job_graph(report->job)->name : NULL),
        log_text("state", state),
        log_text("backend", backend),
        log_ms("queue_ms", report->queue_ms),
        log_ms("total_ms", report->total_ms),
        log_text("code", error ? status_code(error->status) : NULL),
        log_text("detail", error ? error->message : NULL),
    };
    bool is_our_fault = error && status_http(error->status) == 500;
    log_event(job->service->log, is_our_fault, "job", fields, COUNT_OF(fields));
}

static void conclude(JobRecord *job) {
    JobWork *work = &job->work;
    JobReport report = write_summary(job);
    record_end(job, &report);
    job->state = report.state;
    if (report.state == JOB_DONE) {
        job->result = work->outcome.result;
        work->outcome.result = (Result){0};
        if (work->placement.processes == 0 && !work->placement.has_gathered) {
            work->warmup = warmup_earned(&job->service->warmups, job->service->engine,
                                         &work->parsed.job, &work->placement, work->missed_plan);
        }
    }
    outcome_free(&work->outcome);
    job_publish(job);
}

/* A job that answers with an error has stored nothing, so its reply is tried first. */
static bool check_export(Run *run, const JobRecord *job) {
    const JobWork *work = &job->work;
    Listing listing;
    return job_listing(run, &work->parsed, &work->outcome.result, &job->picked, &listing) &&
           export_check(&listing, &work->parsed.export, &run->error);
}

/* A device's worker leaves this undone, since it is all the host's work. */
static bool make_storable(Run *run, JobWork *work) {
    Outcome *outcome = &work->outcome;
    if (!outcome->stored) {
        run->deadline_ms = work->task.deadline_ms;
        outcome->stored = result_store(run, &work->parsed.job, &outcome->result);
        run->deadline_ms = 0;
    }
    return outcome->stored != NULL;
}

static void store_and_conclude(void *argument) {
    JobRecord *job = argument;
    JobWork *work = &job->work;
    Run run;
    run_begin_on_host(&run, job->service->engine);
    run.control = &work->control;
    if (make_storable(&run, work) && (!work->parsed.is_exported || check_export(&run, job))) {
        catalog_put(job->service->catalog, &run, work->parsed.store, work->outcome.stored,
                    &work->conditions);
    }
    run_end(&run);
    io_place_leave(&work->store_place);
    work->task.error = run.error;
    conclude(job);
}

static void resubmit(JobRecord *job, Placement *placement) {
    placement->has_gathered = job->work.placement.gathers || job->work.placement.has_gathered;
    job_move(job, placement);
    task_aim(&job->work.task, job->service->engine, placement);
    workers_resubmit(job->service->workers, &job->work.task);
}

static bool retry_on_host(JobRecord *job) {
    JobWork *work = &job->work;
    Task *task = &work->task;
    bool lacked_room = task->error.status == STATUS_NO_MEMORY;
    bool lacked_kernel = task->error.status == STATUS_NO_DEVICE;
    if (!(lacked_room || lacked_kernel) || work->parsed.job.where != WHERE_AUTO ||
        device_is_host(task->device)) {
        return false;
    }
    Job on_host = work->parsed.job;
    on_host.where = WHERE_CPU;
    Placement placement;
    Error ignored = {0};
    if (!workers_place(job->service->workers, &on_host, task->priority, &placement, &ignored)) {
        return false;
    }
    snprintf(placement.reason, sizeof placement.reason,
             "it %s device %d, so it ran again on the CPU: %.240s",
             lacked_room ? "did not fit" : "had no kernel on", task->device->position,
             task->error.message);
    resubmit(job, &placement);
    return true;
}

/* Later jobs like it then stream from the start. One that may go to the host does so this time. */
static bool retry_in_panels(JobRecord *job) {
    JobWork *work = &job->work;
    Task *task = &work->task;
    Workers *workers = job->service->workers;
    int devices = work->placement.device_count;
    bool held_whole = devices == 1 ||
                      (devices > 1 && call_sharding(work->parsed.job.call) == SHARDING_REPLICATED);
    if (task->error.status != STATUS_NO_MEMORY || !held_whole ||
        work->placement.panels.panel_bytes > 0 || task->spans_processes) {
        return false;
    }
    history_note_outgrown(workers_history(workers), &work->parsed.job, work->placement.fullness);
    Placement placement;
    Error ignored = {0};
    if (work->parsed.job.where == WHERE_AUTO ||
        !workers_place(workers, &work->parsed.job, task->priority, &placement, &ignored) ||
        placement.panels.panel_bytes == 0) {
        return false;
    }
    snprintf(placement.reason, sizeof placement.reason,
             "it did not fit device %d, so it ran again in panels: %.240s", task->device->position,
             task->error.message);
    resubmit(job, &placement);
    return true;
}

/* A job that stays on the host neither waits for its kernels nor fails for want of them. */
static bool request_kernels(JobRecord *job, const Placement *placement, Error *error) {
    if (!placement->wants_kernels) {
        return true;
    }
    JobWork *work = &job->work;
    Engine *engine = job->service->engine;
    if (placement->device_count > 0) {
        return call_request_kernels(engine, work->parsed.job.call, &work->task.ticket, error);
    }
    uint64_t ticket = 0;
    Error ignored = {0};
    call_request_kernels(engine, work->parsed.job.call, &ticket, &ignored);
    return true;
}

/* With its graphs gathered, it is a job like any other. */
static bool go_on_alone(JobRecord *job) {
    JobWork *work = &job->work;
    Task *task = &work->task;
    Placement placement;
    if (!work->placement.gathers || failed(&task->error) ||
        !workers_place(job->service->workers, &work->parsed.job, task->priority, &placement,
                       &task->error) ||
        !request_kernels(job, &placement, &task->error)) {
        return false;
    }
    placement_add_reason(&placement, GATHERING_REASON);
    resubmit(job, &placement);
    return true;
}

static void finish_job(Task *task) {
    JobRecord *job = task->context;
    if (go_on_alone(job) || retry_in_panels(job) || retry_on_host(job)) {
        return;
    }
    if (!failed(&task->error)) {
        write_result(job);
    }
    if (failed(&task->error) || !job_claim_quota(job, &task->error) || !job->work.parsed.store) {
        conclude(job);
        return;
    }
    /* The worker should not wait for the disk, but it may if there is no thread to spare. */
    Error ignored = {0};
    IoThreads *io_threads = &job->service->io_threads;
    if (!io_place_take(&job->work.store_place, io_threads, tenant_io_share(job->tenant), IO_WORK,
                       &ignored) ||
        !io_thread_start(io_threads, store_and_conclude, job, &ignored)) {
        store_and_conclude(job);
    }
}

bool execution_prepare(JobRecord *job, Error *error) {
    JobWork *work = &job->work;
    double max_timeout = job->service->config->max_timeout;
    if (work->parsed.timeout > max_timeout) {
        return fail(error, STATUS_INVALID, "`timeout` may be at most %g seconds (--max-timeout)",
                    max_timeout);
    }
    if (!job_check(&work->parsed.job, error) ||
        !workers_place(job->service->workers, &work->parsed.job, work->parsed.priority,
                       &work->placement, error)) {
        return false;
    }
    double timeout = work->parsed.timeout > 0 ? work->parsed.timeout : max_timeout;
    work->task = (Task){
        .team = job->tenant->team,
        .priority = work->parsed.priority,
        .deadline_ms = work->arrived_ms + timeout * 1e3,
        .control = &work->control,
        .context = job,
        .perform = perform_job,
        .finish = finish_job,
    };
    task_aim(&work->task, job->service->engine, &work->placement);
    work->request.error = error;
    return (!work->task.spans_processes || request_keep_form(&work->request)) &&
           request_kernels(job, &work->placement, error);
}
