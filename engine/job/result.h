/* What a job gives back. */
#pragma once

#include "engine/comm/team.h"
#include "engine/job/job.h"

enum { MAX_RESULT_FACTS = 4, MAX_PREFETCHES = 32 };

/* A further field of `result`, such as PageRank's `iterations`. */
typedef struct {
    const char *name; /* A string literal. */
    Scalar value;
} Fact;

typedef struct {
    bool has_value;
    Scalar value;

    /* A vector or a matrix, or NULL. It stays where it was computed; reading it from a run on
     * the host brings it over. */
    Graph *whole;
    /* Shared, with the pattern of `whole`: int32 indices into its col_ids. Or NULL. */
    Matrix *parents;
    /* sssp's path to `target`, as indices into whole's col_ids; empty if it is not reached. */
    bool has_path;
    uint32_t *path;
    uint64_t path_length;

    Fact facts[MAX_RESULT_FACTS];
    int fact_count;
} Result;

void result_add_fact(Result *result, const char *name, Scalar value);

/* Also takes a zeroed or half-filled result. */
void result_free(Result *result);

/* Some entries of `whole`, with their parents if it has `parents`. To select from a graph, pass
 * `&(Result){.whole = graph}`. */
bool result_select(Run *run, const Result *result, const Selection *selection, Entries *entries);

typedef struct {
    char name[MAX_NAME_LENGTH + 16]; /* "fb.indices" */
    uint64_t bytes;
} Prefetch;

typedef struct {
    Result result;
    Entries shown; /* The job's selection. It is truncated if it has fewer than `whole`. */
    Graph *stored; /* If the job asked to store. */

    Prefetch prefetched[MAX_PREFETCHES];
    int prefetch_count;
    char kernel[256]; /* The kernels that ran, joined by "+". */
    TeamReport team;
    double prefetch_ms;
    double plan_ms;
    double compute_ms;
} Outcome;

/* Runs a job on the run's devices. The report (from `prefetched` on) is filled in even when it
 * fails. Either way, free the outcome. */
bool job_execute(Run *run, const Job *job, Outcome *outcome);
void outcome_free(Outcome *outcome);

/* Makes a graph's components resident on the run's device. `components` has a bit for each
 * Component, and PREFETCH_PLAN; those that the graph lacks are passed over. Only the outcome's
 * report is filled in. */
enum { PREFETCH_PLAN = 1 << COMPONENT_COUNT };
typedef enum { HOLD_UNCHANGED, HOLD_ON, HOLD_OFF } Hold;
bool graph_prefetch(Run *run, Graph *graph, unsigned components, Hold hold, Outcome *outcome);
