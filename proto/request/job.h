/* The body of POST /v1/jobs and /v1/explain. */
#pragma once

#include "proto/export/export.h"
#include "proto/request/request.h"

/* A larger `limit` means this one: past it, a result is for streaming. */
enum { MAX_INLINE_ENTRIES = 10000000 };

/* Of an x that came as an array, whose product goes back as one. */
typedef struct {
    int ndim; /* 0 for any other job. */
    uint64_t columns;
} ArrayShape;

typedef struct {
    Job job;
    double timeout; /* Seconds; 0 if not given. */
    int64_t priority;
    const char *store; /* Or NULL. */
    bool replace;
    int64_t if_version; /* Of `store`, or NOT_GIVEN. */
    bool keep;          /* The job and its result stay after the reply. */

    /* The reply is an export of `selection`, and the job's document shows no entries. */
    bool is_exported;
    ExportOptions export;
    Selection selection;

    ArrayShape array;
} JobRequest;

extern const char *const WHERE_NAMES[WHERE_LISTED];

/* Whether checking and placing the body's job may take more than a millisecond or so. */
bool job_is_slow_to_check(Request *request);

/* `export` is NULL unless the reply is to be the result as a file. */
bool read_job_request(Request *request, const ExportOptions *export, JobRequest *parsed);

/* The query of POST /v1/graphs/{name}/multiply: a product that still lacks its graph and its x. */
bool read_multiply_query(Request *request, json_t *query, JobRequest *parsed);

/* One column is an SpMV, and more are an SpMM, whose x may be stored by columns. */
void multiply_set_x(Job *job, Graph *x, bool is_by_columns);
