/* The body of POST /v1/jobs and /v1/explain. */
#pragma once

#include "proto/request/request.h"

/* A larger `limit` means this one: past it, a result is for streaming. */
enum { MAX_INLINE_ENTRIES = 10000000 };

typedef struct {
    Job job;
    double timeout; /* Seconds; 0 if not given. */
    int64_t priority;
    const char *store; /* Or NULL. */
    bool replace;
} JobRequest;

extern const char *const WHERE_NAMES[WHERE_LISTED];

bool read_job_request(Request *request, JobRequest *parsed);
