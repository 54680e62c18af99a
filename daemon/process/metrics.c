#include "daemon/process/metrics.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct {
    const char *name;
    bool is_histogram;
    const char *labels[MAX_LABELS];
    const char *help;
} FAMILIES[METRIC_COUNT] = {
    [METRIC_JOBS] = {"jobs_total", false, {"op", "backend", "state"}, "Jobs that have ended."},
    [METRIC_JOB_SECONDS] = {"job_duration_seconds",
                            true,
                            {"op", "backend"},
                            "Time from a job's arrival to its end."},
    [METRIC_QUEUE_SECONDS] = {"job_queue_seconds",
                              true,
                              {"backend"},
                              "Time that jobs waited for a worker."},
    [METRIC_REQUESTS] = {"http_requests_total",
                         false,
                         {"method", "route", "status"},
                         "Requests that have ended."},
    [METRIC_REQUEST_SECONDS] = {"http_request_duration_seconds",
                                true,
                                {"method", "route"},
                                "Time from a request's headers to the end of its reply."},
};

static const double BOUNDS[] = {0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1,
                                0.25,   1,       2.5,   10,     60,   600};

struct Series {
    Series *next;
    const char *team;
    Labels labels;
    uint64_t count;
    double seconds;
    uint64_t within[COUNT_OF(BOUNDS)];
};

void metrics_init(Metrics *metrics, const char *team) {
    *metrics = (Metrics){.team = team};
    pthread_mutex_init(&metrics->lock, NULL);
}

void metrics_destroy(Metrics *metrics) {
    for (int i = 0; i < METRIC_COUNT; i++) {
        while (metrics->series[i]) {
            Series *series = metrics->series[i];
            metrics->series[i] = series->next;
            free(series);
        }
    }
    pthread_mutex_destroy(&metrics->lock);
}

static bool labels_equal(const Labels *a, const Labels *b) {
    bool equal = a->number == b->number;
    for (int i = 0; equal && i < MAX_LABELS && a->texts[i]; i++) {
        equal = strcmp(a->texts[i], b->texts[i]) == 0;
    }
    return equal;
}

static Series *find_or_add(Series **list, const Labels *labels) {
    while (*list && !labels_equal(&(*list)->labels, labels)) {
        list = &(*list)->next;
    }
    if (!*list && (*list = calloc(1, sizeof **list))) {
        (*list)->labels = *labels;
    }
    return *list;
}

void metrics_record(Metrics *metrics, Metric metric, Labels labels, double ms) {
    pthread_mutex_lock(&metrics->lock);
    Series *series = find_or_add(&metrics->series[metric], &labels);
    if (series) {
        series->team = metrics->team;
        series->count++;
        series->seconds += ms / 1e3;
        for (size_t i = 0; i < COUNT_OF(BOUNDS); i++) {
            series->within[i] += ms / 1e3 <= BOUNDS[i];
        }
    }
    pthread_mutex_unlock(&metrics->lock);
}

void metrics_describe(Text *text, const char *name, const char *type, const char *help) {
    text_format(text, "# HELP sparsed_%s %s\n# TYPE sparsed_%s %s\n", name, help, name, type);
}

/* Leaves the labels' brace open. */
static void begin_sample(Text *text, Metric metric, const Series *series, const char *suffix) {
    const char *const *keys = FAMILIES[metric].labels;
    text_format(text, "sparsed_%s%s{", FAMILIES[metric].name, suffix);
    for (int i = 0; i < MAX_LABELS && keys[i]; i++) {
        text_format(text, "%s%s=\"", i ? "," : "", keys[i]);
        if (series->labels.texts[i]) {
            text_add(text, series->labels.texts[i]);
        } else {
            text_integer(text, series->labels.number);
        }
        text_char(text, '"');
    }
    if (series->team) {
        text_format(text, ",team=\"%s\"", series->team);
    }
}

static void write_buckets(Text *text, Metric metric, const Series *series) {
    for (size_t i = 0; i < COUNT_OF(BOUNDS); i++) {
        begin_sample(text, metric, series, "_bucket");
        text_format(text, ",le=\"%g\"} %" PRIu64 "\n", BOUNDS[i], series->within[i]);
    }
    begin_sample(text, metric, series, "_bucket");
    text_format(text, ",le=\"+Inf\"} %" PRIu64 "\n", series->count);
    begin_sample(text, metric, series, "_sum");
    text_format(text, "} %.6f\n", series->seconds);
}

void metrics_begin_family(Text *text, Metric metric) {
    const char *type = FAMILIES[metric].is_histogram ? "histogram" : "counter";
    metrics_describe(text, FAMILIES[metric].name, type, FAMILIES[metric].help);
}

void metrics_write_samples(Metrics *metrics, Text *text, Metric metric) {
    bool is_histogram = FAMILIES[metric].is_histogram;
    pthread_mutex_lock(&metrics->lock);
    for (const Series *series = metrics->series[metric]; series; series = series->next) {
        if (is_histogram) {
            write_buckets(text, metric, series);
        }
        begin_sample(text, metric, series, is_histogram ? "_count" : "");
        text_format(text, "} %" PRIu64 "\n", series->count);
    }
    pthread_mutex_unlock(&metrics->lock);
}
