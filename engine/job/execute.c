#include "engine/job/execute.h"

#include <stdio.h>

#include "engine/base/clock.h"
#include "engine/job/compact.h"
#include "engine/job/store.h"
#include "engine/matrix/derived.h"
#include "engine/matrix/distribution.h"
#include "engine/ops/ops.h"
#include "engine/ops/panels.h"

/* The bytes of each of a graph's components that went to the job's devices. */
typedef struct {
    uint64_t bytes[COMPONENT_COUNT];
} Moved;

/* Several ranks may add at once. */
static void count_moved(const Run *run, const Graph *graph, bool is_split, Moved *moved) {
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        const Buffer *component = graph->matrix->components[i];
        uint64_t whole =
            component && buffer_was_prefetched(run, component) ? buffer_bytes(component) : 0;
        uint64_t shard = is_split ? run->comm->account.shard_bytes_moved[i] : 0;
        __atomic_add_fetch(&moved->bytes[i], whole + shard, __ATOMIC_RELAXED);
    }
}

static void report_prefetches(const Graph *graph, const Moved *moved, Outcome *outcome) {
    for (int i = 0; i < COMPONENT_COUNT && outcome->prefetch_count < MAX_PREFETCHES; i++) {
        if (moved->bytes[i] > 0) {
            Prefetch *prefetch = &outcome->prefetched[outcome->prefetch_count++];
            snprintf(prefetch->name, sizeof prefetch->name, "%s.%s", graph->name,
                     COMPONENT_NAMES[i]);
            prefetch->bytes = moved->bytes[i];
        }
    }
}

typedef struct {
    const Run *run;
    const Graph *graph;
    Outcome *outcome;
    int last_column; /* That of the outcome's last prefetch, or -1. */
} ColumnReport;

static void report_column(void *context, int column, const Matrix *values) {
    ColumnReport *report = context;
    Outcome *outcome = report->outcome;
    uint64_t bytes = 0;
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        const Buffer *part = values->components[i];
        bytes += part && buffer_was_prefetched(report->run, part) ? buffer_bytes(part) : 0;
    }
    if (bytes > 0 && column != report->last_column && outcome->prefetch_count < MAX_PREFETCHES) {
        Prefetch *prefetch = &outcome->prefetched[outcome->prefetch_count++];
        snprintf(prefetch->name, sizeof prefetch->name, "%s.%.62s", report->graph->name,
                 report->graph->table->schema[column].name);
        report->last_column = column;
    }
    if (column == report->last_column) {
        outcome->prefetched[outcome->prefetch_count - 1].bytes += bytes;
    }
}

static void report_kernels(const Run *run, Outcome *outcome) {
    size_t length = 0;
    for (int i = 0; i < run->kernel_count && length < sizeof outcome->kernel; i++) {
        length += (size_t)snprintf(outcome->kernel + length, sizeof outcome->kernel - length,
                                   "%s%s", i ? "+" : "", run->kernels[i]);
    }
}

static bool compute(Run *run, const Job *job, Result *result) {
    OperationCall call = job->call;
    if (run->comm && call_sharding(call) == SHARDING_SPLIT && !call_reads_parts(call)) {
        run->split_origins[0] = job_graph(job)->matrix->origin;
    }
    OperationInput input = {.is_reused = job->is_reused, .missing = job->missing};
    return call_run(run, call, input, result) && run_wait(run);
}

/* Does nothing for a job that does not stream. */
static void begin_streaming(Run *run, const Job *job, Streaming *streaming) {
    streaming_begin(run, streaming, job->panels);
    int graphs = !run->streaming ? 0 : job->panels.in_pairs ? MAX_SPLIT_GRAPHS : 1;
    for (int i = 0; i < graphs && call_input(job->call, i); i++) {
        run->split_origins[i] = call_input(job->call, i)->matrix->origin;
    }
}

typedef struct {
    const Job *job;
    Result *result;
    uint64_t streamed_bytes;      /* By a team. Atomic. */
    Moved moved[MAX_CALL_INPUTS]; /* By a team. A program, which has more inputs, has no team. */
} Execution;

/* Every rank ends with the whole result, and the first one's is kept. */
static void compute_as_rank(Run *run, void *context) {
    Execution *execution = context;
    const Job *job = execution->job;
    Result spare = {0};
    Streaming streaming;
    begin_streaming(run, job, &streaming);
    compute(run, job, run_leads(run) ? execution->result : &spare);
    result_free(&spare);
    streaming_end(run);
    __atomic_add_fetch(&execution->streamed_bytes, streaming.sent_bytes, __ATOMIC_RELAXED);
    const Graph *input = NULL;
    for (int i = 0; (input = call_input(job->call, i)); i++) {
        count_moved(run, input, input == job_graph(job), &execution->moved[i]);
    }
}

static bool deliver(Run *run, const Job *job, Outcome *outcome) {
    Result *result = &outcome->result;
    if (result->whole && !(result_compact(run, result) &&
                           result_select(run, result, &job->selection, &outcome->shown))) {
        return false;
    }
    if (job->store && run_on_host(run)) {
        outcome->stored = result_store(run, job, result);
        return outcome->stored != NULL;
    }
    return true;
}

/* A product that the device could not hold has been left on the host. */
static bool deliver_where_it_is(Run *run, const Job *job, Outcome *outcome) {
    const Graph *whole = outcome->result.whole;
    if (whole && !graph_is_vector(whole) && matrix_is_streamed(run, whole->matrix)) {
        return deliver(run->host, job, outcome);
    }
    return deliver(run, job, outcome);
}

bool job_execute(Run *run, const Job *job, Outcome *outcome) {
    *outcome = (Outcome){0};
    if (!job_check(job, &run->error)) {
        return false;
    }
    Execution execution = {.job = job, .result = &outcome->result};

    double start = clock_ms();
    bool has_team = run->stream_count > 1 && call_sharding(job->call) != SHARDING_NONE;
    bool done = run_continues(run) &&
                (!has_team || team_run(run, compute_as_rank, &execution, &outcome->team));
    Streaming streaming; /* After a team, it is for a result that was left on the host. */
    begin_streaming(run, job, &streaming);
    done = done && (has_team || compute(run, job, &outcome->result));
    double on_host_ms = run->streaming ? run->host->prefetch_ms + run->host->plan_ms : 0;
    outcome->compute_ms =
        clock_ms() - start - run->prefetch_ms - run->plan_ms - on_host_ms - run_parked_ms(run);
    report_kernels(run, outcome);
    done =
        done && run_continues(run) && (!run_leads(run) || deliver_where_it_is(run, job, outcome));
    streaming_end(run);

    outcome->streamed_bytes = streaming.sent_bytes + execution.streamed_bytes;
    outcome->prefetch_ms = run->prefetch_ms;
    outcome->plan_ms = run->plan_ms;
    const Graph *input = NULL;
    for (int i = 0; (input = call_input(job->call, i)); i++) {
        Moved moved = has_team ? execution.moved[i] : (Moved){0};
        if (!has_team) {
            count_moved(run, input, false, &moved);
        }
        report_prefetches(input, &moved, outcome);
        call_visit_columns(job->call, input, report_column,
                           &(ColumnReport){run, input, outcome, -1});
    }
    return done;
}

void outcome_free(Outcome *outcome) {
    result_free(&outcome->result);
    entries_free(&outcome->shown);
    graph_release(outcome->stored);
    outcome->stored = NULL;
}

static bool prefetch_components(Run *run, Matrix *matrix, unsigned components, Hold hold) {
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        bool wanted = matrix->components[i] && (components & (1U << i));
        if (wanted && hold != HOLD_OFF && !buffer_read(run, matrix->components[i])) {
            return false;
        }
    }
    /* Only once all have arrived, so that a refusal holds nothing. */
    for (int i = 0; i < COMPONENT_COUNT && hold != HOLD_UNCHANGED; i++) {
        if (matrix->components[i] && (components & (1U << i))) {
            buffer_hold(run, matrix->components[i], hold == HOLD_ON);
        }
    }
    return true;
}

bool graph_prefetch(Run *run, Graph *graph, unsigned components, Hold hold, Outcome *outcome) {
    *outcome = (Outcome){0};
    bool wants_plan = (components & PREFETCH_PLAN) && !graph_is_vector(graph) && hold != HOLD_OFF;
    bool done = (!wants_plan || matrix_plan_spmv(run, matrix_part(graph->matrix))) &&
                prefetch_components(run, graph->matrix, components, hold) &&
                (!wants_plan || hold != HOLD_ON || derived_hold_used(run));
    if (hold == HOLD_OFF) { /* Unpinning any part of a graph unpins its plan. */
        derived_let_go(run, matrix_part(graph->matrix));
    }
    outcome->prefetch_ms = run->prefetch_ms;
    outcome->plan_ms = run->plan_ms;
    Moved moved = {0};
    count_moved(run, graph, false, &moved);
    report_prefetches(graph, &moved, outcome);
    return done;
}
