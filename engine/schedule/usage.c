#include "engine/schedule/usage.h"

enum { USES_BEFORE_PLANNING = 3, MAX_DOUBLINGS = 5 };

void usage_count(const Run *run, const Job *job) {
    Graph *inputs[MAX_CALL_INPUTS];
    int count = run->is_warmup ? 0 : call_inputs(job->call, inputs);
    for (int i = 0; i < count; i++) {
        __atomic_add_fetch(&inputs[i]->usage.jobs, 1, __ATOMIC_RELAXED);
    }
}

static uint32_t bit_of(const Operation *operation) {
    int position = 0;
    while (OPERATIONS[position] != operation) {
        position++;
    }
    return 1U << position;
}

static void make_familiar(Graph *graph, const Device *device, const Operation *operation) {
    __atomic_or_fetch(&graph->usage.familiar[device->position - HOST_POSITION], bit_of(operation),
                      __ATOMIC_RELAXED);
}

void usage_note_success(const Run *run, const Job *job) {
    if (!job_graph(job)) {
        return;
    }
    make_familiar(job_graph(job), run->device, job->call.operation);
    for (int i = 1; i < run->stream_count; i++) {
        make_familiar(job_graph(job), run->streams[i]->device, job->call.operation);
    }
}

bool usage_is_familiar(const Graph *graph, const Device *device, const Operation *operation) {
    const uint32_t *operations = &graph->usage.familiar[device->position - HOST_POSITION];
    return __atomic_load_n(operations, __ATOMIC_RELAXED) & bit_of(operation);
}

uint64_t usage_since_warmup(const Graph *graph) {
    return __atomic_load_n(&graph->usage.jobs, __ATOMIC_RELAXED);
}

void usage_note_warmup(Graph *graph) {
    __atomic_store_n(&graph->usage.jobs, 0, __ATOMIC_RELAXED);
    __atomic_add_fetch(&graph->usage.warmups, 1, __ATOMIC_RELAXED);
}

/* The CPU's plan costs about as much as one product, so it needs no warmup. */
bool usage_plans_now(const Run *run, const Graph *graph) {
    return run->is_warmup || __atomic_load_n(&graph->usage.plans_at_once, __ATOMIC_RELAXED) ||
           (device_is_cpu(run->device) && usage_since_warmup(graph) >= USES_BEFORE_PLANNING);
}

/* Each warmup doubles the wait, so that a plan which keeps being evicted is seldom rebuilt. */
bool usage_earns_plan(const Graph *graph) {
    uint64_t doublings =
        min_u64(__atomic_load_n(&graph->usage.warmups, __ATOMIC_RELAXED), MAX_DOUBLINGS);
    return usage_since_warmup(graph) >= (uint64_t)USES_BEFORE_PLANNING << doublings;
}

void usage_ask_for_plans(Graph *graph) {
    __atomic_store_n(&graph->usage.plans_at_once, true, __ATOMIC_RELAXED);
}
