/* Running a job from its operands to its report. */
#include <stdio.h>

#include "engine/algorithms/algorithms.h"
#include "engine/base/clock.h"
#include "engine/job/linear.h"
#include "engine/job/store.h"
#include "engine/job/usage.h"
#include "engine/ops/ops.h"

static void report_prefetches(const Run *run, const Graph *graph, Outcome *outcome) {
    for (int i = 0; i < COMPONENT_COUNT && outcome->prefetch_count < MAX_PREFETCHES; i++) {
        const Buffer *component = graph->matrix->components[i];
        if (component && buffer_was_prefetched(run, component)) {
            Prefetch *prefetch = &outcome->prefetched[outcome->prefetch_count++];
            snprintf(prefetch->name, sizeof prefetch->name, "%s.%s", graph->name,
                     COMPONENT_NAMES[i]);
            prefetch->bytes = buffer_bytes(component);
        }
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
    if (!operation_is_algorithm(job->operation)) {
        return linear_run(run, job, result) && run_wait(run);
    }
    run->progress_depth++;
    bool done = algorithm_run(run, job, result);
    run->progress_depth--;
    return done && run_wait(run);
}

static bool deliver(Run *run, const Job *job, Outcome *outcome) {
    const Result *result = &outcome->result;
    if (result->whole && !result_select(run, result, &job->selection, &outcome->shown)) {
        return false;
    }
    if (job->store) {
        outcome->stored = result_store(run, job, result);
    }
    return !job->store || outcome->stored;
}

bool job_execute(Run *run, const Job *job, Outcome *outcome) {
    *outcome = (Outcome){0};
    Graph *inputs[MAX_JOB_INPUTS];
    int input_count = job_inputs(job, inputs);
    usage_count(run, job);

    double start = clock_ms();
    bool done = run_continues(run) && compute(run, job, &outcome->result);
    outcome->compute_ms = clock_ms() - start - run->prefetch_ms - run->plan_ms;
    report_kernels(run, outcome);
    done = done && run_continues(run) && deliver(run, job, outcome);
    if (done) {
        usage_note_success(run, job);
    }

    outcome->prefetch_ms = run->prefetch_ms;
    outcome->plan_ms = run->plan_ms;
    for (int i = 0; i < input_count; i++) {
        report_prefetches(run, inputs[i], outcome);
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
    bool wants_plan = (components & PREFETCH_PLAN) && !graph_is_vector(graph);
    bool done = (!wants_plan || matrix_plan_spmv(run, graph->matrix)) &&
                prefetch_components(run, graph->matrix, components, hold);
    if (done && wants_plan) { /* So that a job in another type, or transposed, plans at once. */
        usage_ask_for_plans(graph);
    }
    outcome->prefetch_ms = run->prefetch_ms;
    outcome->plan_ms = run->plan_ms;
    report_prefetches(run, graph, outcome);
    return done;
}
