#include "engine/schedule/usage.h"

#include <pthread.h>
#include <stdlib.h>

enum { USES_BEFORE_PLANNING = 3, MAX_DOUBLINGS = 5, HISTORY_SETS = 1024, HISTORY_WAYS = 8 };

/* A graph has one entry for its counts, with no operation, and one for each operation that has run
 * on it, which says where. A patched version has an entry for its own counts, and shares the rest.
 */
typedef struct {
    uint64_t stamp;
    const Operation *operation;
    uint64_t last_use;
    Usage usage;
} HistoryEntry;

/* A set-associative cache. */
struct History {
    pthread_mutex_t lock;
    uint64_t clock;
    HistoryEntry sets[HISTORY_SETS][HISTORY_WAYS];
    Usage scratch; /* Stands for a graph that is not in the catalog. */
};

History *history_create(void) {
    History *history = calloc(1, sizeof *history);
    if (history) {
        pthread_mutex_init(&history->lock, NULL);
    }
    return history;
}

void history_destroy(History *history) {
    if (history) {
        pthread_mutex_destroy(&history->lock);
        free(history);
    }
}

/* Under the lock, and valid until the next call. A new entry replaces its set's stalest. */
static Usage *find_usage(History *history, uint64_t stamp, const Operation *operation) {
    if (stamp == 0) {
        history->scratch = (Usage){0};
        return &history->scratch;
    }
    HistoryEntry *set = history->sets[scramble(stamp ^ (uintptr_t)operation) % HISTORY_SETS];
    HistoryEntry *stalest = set;
    for (HistoryEntry *entry = set; entry < set + HISTORY_WAYS; entry++) {
        if (entry->stamp == stamp && entry->operation == operation) {
            entry->last_use = ++history->clock;
            return &entry->usage;
        }
        stalest = entry->last_use < stalest->last_use ? entry : stalest;
    }
    *stalest = (HistoryEntry){stamp, operation, .last_use = ++history->clock};
    return &stalest->usage;
}

static Usage *of_version(History *history, const Graph *graph) {
    return find_usage(history, graph ? graph->stamp : 0, NULL);
}

static Usage *of_graph(History *history, const Graph *graph, const Operation *operation) {
    return find_usage(history, graph ? graph_first_stamp(graph) : 0, operation);
}

Usage history_usage(History *history, const Job *job) {
    pthread_mutex_lock(&history->lock);
    Usage usage = *of_version(history, job_graph(job));
    usage.uses = of_graph(history, job_graph(job), NULL)->uses;
    const Usage *of_operation = of_graph(history, job_graph(job), job->call.operation);
    memcpy(usage.is_familiar, of_operation->is_familiar, sizeof usage.is_familiar);
    usage.longest_walk = of_operation->longest_walk;
    usage.outgrown_fullness = of_operation->outgrown_fullness;
    pthread_mutex_unlock(&history->lock);
    return usage;
}

/* Each warmup doubles the wait, so that a plan which keeps being evicted is seldom rebuilt. */
bool usage_earns_plan(Usage usage) {
    return usage.jobs >= (uint64_t)USES_BEFORE_PLANNING << min_u64(usage.warmups, MAX_DOUBLINGS);
}

static void count_job(History *history, const Job *job) {
    const Graph *input = NULL;
    pthread_mutex_lock(&history->lock);
    for (int i = 0; (input = call_input(job->call, i)); i++) {
        of_version(history, input)->jobs++;
        of_graph(history, input, NULL)->uses++;
    }
    pthread_mutex_unlock(&history->lock);
}

/* A job that timed out has shown a depth too. */
static void note_run(History *history, const Run *run, const Job *job, bool is_done) {
    pthread_mutex_lock(&history->lock);
    Usage *usage = of_graph(history, job_graph(job), job->call.operation);
    usage->longest_walk = max_u64(usage->longest_walk, run->longest_walk);
    usage->is_familiar[run->device->position - HOST_POSITION] |= is_done;
    for (int i = 1; is_done && i < run->stream_count; i++) {
        usage->is_familiar[run->streams[i]->device->position - HOST_POSITION] = true;
    }
    pthread_mutex_unlock(&history->lock);
}

bool history_execute(History *history, Run *run, const Job *job, Outcome *outcome) {
    if (!run->is_warmup) {
        count_job(history, job);
    }
    Usage usage = history_usage(history, job);
    Job planned = *job;
    /* The CPU's plan costs about as much as one product, so it needs no warmup. */
    planned.is_reused = job->is_reused || run->is_warmup || usage.plans_at_once ||
                        (device_is_cpu(run->device) && usage.jobs >= USES_BEFORE_PLANNING);
    bool done = job_execute(run, &planned, outcome);
    note_run(history, run, job, done);
    return done;
}

void history_note_outgrown(History *history, const Job *job, double fullness) {
    const double least_fullness = 0.25; /* Below it, the graph's size was not the cause. */
    pthread_mutex_lock(&history->lock);
    Usage *usage = of_graph(history, job_graph(job), job->call.operation);
    if (fullness >= least_fullness &&
        (usage->outgrown_fullness == 0 || fullness < usage->outgrown_fullness)) {
        usage->outgrown_fullness = fullness;
    }
    pthread_mutex_unlock(&history->lock);
}

void history_note_warmup(History *history, const Graph *graph) {
    pthread_mutex_lock(&history->lock);
    of_graph(history, graph, NULL)->uses = 0;
    Usage *usage = of_version(history, graph);
    usage->jobs = 0;
    usage->warmups++;
    pthread_mutex_unlock(&history->lock);
}

void history_ask_for_plans(History *history, const Graph *graph) {
    pthread_mutex_lock(&history->lock);
    of_version(history, graph)->plans_at_once = true;
    pthread_mutex_unlock(&history->lock);
}
