/* Counters and latency histograms, in Prometheus's text format. Any thread may record. Labels come
 * from the daemon's own tables and teams, never from users, so they need no escaping and stay few.
 */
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
    const char *team; /* A further label of every series, or NULL. */
    pthread_mutex_t lock;
    Series *series[METRIC_COUNT];
} Metrics;

void metrics_init(Metrics *metrics, const char *team);
void metrics_destroy(Metrics *metrics);

enum { MAX_LABELS = 3 };

/* Strings that last as long as the process, and a number for a metric with a `status` label. */
typedef struct {
    const char *texts[MAX_LABELS];
    unsigned number;
} Labels;

/* Counts one event; a histogram also takes its duration. */
void metrics_record(Metrics *metrics, Metric metric, Labels labels, double ms);

/* A family's opening lines, and then the samples of one or more Metrics. */
void metrics_begin_family(Text *text, Metric metric);
void metrics_write_samples(Metrics *metrics, Text *text, Metric metric);

/* The lines that open a family whose samples the caller writes. */
void metrics_describe(Text *text, const char *name, const char *type, const char *help);
