/* Running a job, and the report of how it ran. */
#pragma once

#include "engine/comm/team.h"
#include "engine/job/job.h"

enum { MAX_PREFETCHES = 32 };

typedef struct {
    char name[MAX_NAME_LENGTH + 64]; /* "fb.indices", or a table's column as "tx.amount" */
    uint64_t bytes;
} Prefetch;

typedef struct {
    Result result;
    Entries shown; /* The job's selection. It is truncated if it has fewer than `whole`. */
    Graph *stored; /* If the job stores, and ran on the host. Else result_store is the caller's. */

    Prefetch prefetched[MAX_PREFETCHES];
    int prefetch_count;
    char kernel[256]; /* The kernels that ran, joined by "+". */
    TeamReport team;
    uint64_t streamed_bytes;
    double prefetch_ms;
    double plan_ms;
    double compute_ms;
} Outcome;

/* Runs a job on the run's devices. The report (from `prefetched` on) is filled in even when it
 * fails. Either way, free the outcome.
 *
 * A job that call_runs_on_parts is run by every process of a cluster, on one stream and with no
 * panels, as a rank. Only the first rank's outcome has the selection and what is stored. */
bool job_execute(Run *run, const Job *job, Outcome *outcome);
void outcome_free(Outcome *outcome);

/* Makes a graph's components resident on the run's device. `components` has a bit for each
 * Component, and PREFETCH_PLAN; those that the graph lacks are passed over. Only the outcome's
 * report is filled in. */
enum { PREFETCH_PLAN = 1 << COMPONENT_COUNT };
typedef enum { HOLD_UNCHANGED, HOLD_ON, HOLD_OFF } Hold;
bool graph_prefetch(Run *run, Graph *graph, unsigned components, Hold hold, Outcome *outcome);
