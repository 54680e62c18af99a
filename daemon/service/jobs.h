/* The table of jobs: those under way, and the finished ones whose results are still kept. */
#pragma once

#include "daemon/catalog/conditions.h"
#include "daemon/process/serial.h"
#include "daemon/service/tenant.h"
#include "daemon/work/warmup.h"
#include "engine/job/dense.h"
#include "engine/job/execute.h"
#include "proto/reply/job.h"
#include "proto/request/job.h"

typedef struct Service Service;
typedef struct Jobs Jobs;

/* `notify` runs on any thread, under the table's lock, when the job ends. */
typedef struct Watcher {
    void (*notify)(void *context);
    void *context;
    bool is_listed;
    LIST_ENTRY(Watcher) link;
} Watcher;

/* What a job needs in order to run. The request and the outcome are emptied when it ends. */
typedef struct {
    Request request;
    JobRequest parsed;
    Request gathered; /* The same on whole copies of its distributed graphs, if it needs them. */
    Conditions conditions; /* Of `store`. */
    IoPlace store_place;
    Placement placement; /* Under the table's lock. */
    Outcome outcome;
    Task task;
    RunControl control;
    double arrived_ms;
    double started_ms; /* Atomic; 0 while it is queued. */
    double gather_ms;  /* Atomic. It counts as prefetching, and not as a wait. */
    bool is_set_back;  /* Atomic. It had to stop, and may be waiting to try again. */
    bool missed_plan;
    Warmup *warmup; /* Earned by the job, to start once it is published. */
} JobWork;

typedef struct JobRecord {
    char id[SERIAL_SIZE]; /* First, so that an id is a key for the record. */
    int references;
    Service *service;
    Tenant *tenant;
    bool is_by_reader;
    JobWork work;
    Charge charge; /* For the record and its document. */

    /* Fixed once job_has_ended. */
    JobState state;
    Result result;
    Entries picked; /* For a reply that is an export. */
    Dense dense;    /* For one that is an array. */
    Text document;
    size_t summary_length; /* Where `result` starts in the document. */
    double ended_ms;

    /* Kept by jobs.c, under the table's lock. */
    bool has_ended;
    bool is_listed;
    bool is_transient;   /* It leaves the table as it ends, and so displaces no kept result. */
    uint64_t kept_bytes; /* Counted in the tenant's quota. */
    TAILQ_ENTRY(JobRecord) link;
    bool is_polled; /* A client has been told that it is under way. */
    ShelfKind shelf;
    double shelved_ms;
    TAILQ_ENTRY(JobRecord) shelf_link;
    LIST_HEAD(, Watcher) watchers;
} JobRecord;

Jobs *jobs_create(Service *service, Error *error);
void jobs_destroy(Jobs *jobs);

/* Places the job and queues it. Takes over the request, and returns a new reference.
 * `conditions` may be NULL if it has no `store`. */
JobRecord *jobs_submit(Jobs *jobs, Request *request, const JobRequest *parsed,
                       const Conditions *conditions, Tenant *tenant, bool is_by_reader,
                       Error *error);

/* These three know only the jobs that `viewer` may see. */

/* A new reference. */
JobRecord *jobs_find(Jobs *jobs, const Tenant *viewer, const char *id, Error *error);

/* Array items: the summaries of the jobs under way, then of the kept ones, newest first. `state`
 * is JOB_STATE_COUNT for any. */
void jobs_write_list(Jobs *jobs, const Tenant *viewer, Writer *writer, JobState state,
                     uint64_t limit);

JobTally jobs_tally(Jobs *jobs, const Tenant *viewer);

/* Forgets the results that are too old, and ends the sparing of those that were not fetched. */
void jobs_expire(Jobs *jobs);

/* Forgets some results, for the sake of work that needs their memory. False if none gives way. */
bool jobs_reclaim(Jobs *jobs);

/* A quota's `make_room`. */
bool jobs_make_room(void *jobs, Quota *quota);

void jobs_cancel_all(Jobs *jobs);

/* Takes NULL. */
void job_release(JobRecord *job);

bool job_has_ended(const JobRecord *job);

/* Of a job that has ended. Otherwise passes its error on. */
bool job_succeeded(const JobRecord *job, Error *error);

void job_cancel(JobRecord *job);
void job_forget(JobRecord *job);

/* What a client has just had of a job that has ended, which decides whether it is spared. */
typedef enum { FETCHED_DOCUMENT, FETCHED_PART, FETCHED_ALL } Fetched;
void job_note_fetch(JobRecord *job, Fetched fetched);

/* Returns false, and does not list the watcher, if the job has ended. */
bool job_watch(JobRecord *job, Watcher *watcher);
void job_unwatch(JobRecord *job, Watcher *watcher);

/* Writes the document of a job under way. Returns false, writing nothing, if it has ended.
 * `must_keep` is for a submitter who stops waiting, so that the job is there to be asked for. */
bool job_write_progress(JobRecord *job, Text *text, bool must_keep);

/* What a job that is done exports as its reply. `picked` is what the job selected. */
bool job_listing(Run *host, const JobRequest *parsed, const Result *result, const Entries *picked,
                 Listing *listing);
