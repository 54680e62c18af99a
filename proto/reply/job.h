/* The document that tells of a job. */
#pragma once

#include "engine/job/execute.h"
#include "engine/schedule/placement.h"
#include "proto/request/request.h"
#include "proto/text/writer.h"

typedef enum {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_STATE_COUNT
} JobState;

extern const char *const JOB_STATE_NAMES[JOB_STATE_COUNT];

typedef struct {
    const char *id;
    JobState state;
    double progress;
    const Job *job;
    const Request *request;
    const Placement *placement;
    double queue_ms;
    double total_ms;
    const Outcome *outcome; /* NULL until the job has ended. */
    const Error *error;     /* If it failed or was cancelled. */
} JobReport;

/* Every member but `result`. */
void write_job_summary(Writer *writer, const JobReport *report);

/* The `result` member of a job that is done. */
void write_job_result(Writer *writer, const Job *job, const Outcome *outcome);

void write_explanation_members(Writer *writer, const Request *request, const Job *job,
                               const Placement *placement);

/* The `prefetched` member. */
void write_prefetched(Writer *writer, const Outcome *outcome);
