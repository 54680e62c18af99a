/* Counters and latency histograms, in Prometheus's text format. Any thread may record. Labels come
 * from the daemon's own tables, never from users, so they need no escaping and stay few. */
#pragma once

#include <pthread.h>

#include "proto/text/text.h"

typedef enum {
    METRIC_JOBS,
    METRIC_JOB_SECONDS,
    METRIC_QUEUE_SECONDS,
    METRIC_REQUESTS,
    METRIC_REQUEST_SECONDS,
    METRIC_COUNT
} Metric;

typedef struct Series Series;

typedef struct {
    pthread_mutex_t lock;
    Series *series[METRIC_COUNT];
} Metrics;

void metrics_init(Metrics *metrics);
void metrics_destroy(Metrics *metrics);

enum { MAX_LABELS = 3 };

/* Strings that last as long as the process, and a number for a metric with a `status` label. */
typedef struct {
    const char *texts[MAX_LABELS];
    unsigned number;
} Labels;

/* Counts one event; a histogram also takes its duration. */
void metrics_record(Metrics *metrics, Metric metric, Labels labels, double ms);

void metrics_write(Metrics *metrics, Text *text);

/* The lines that open a family whose samples the caller writes. */
void metrics_describe(Text *text, const char *name, const char *type, const char *help);
