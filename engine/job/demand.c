#include "engine/job/demand.h"

#include <math.h>

#include "engine/algorithms/algorithms.h"
#include "engine/job/linear_demand.h"
#include "engine/job/operand.h"
#include "engine/job/shape.h"
#include "engine/job/usage.h"
#include "engine/matrix/derived.h"

static bool reads_values_of(const Job *job, const Graph *graph, bool algorithm_reads_values) {
    bool is_algorithm = operation_is_algorithm(job->operation);
    const struct {
        const Operand *operand;
        bool read;
    } uses[] = {
        {&job->a, is_algorithm ? algorithm_reads_values : job_reads_values(job, &job->a)},
        {&job->b, job_reads_values(job, &job->b)},
        {&job->mask, !job->mask.structural},
        {&job->algorithm.personalization, true},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        const Operand *operand = uses[i].operand;
        if (operand->kind == OPERAND_STORED && operand->graph == graph &&
            (uses[i].read || operand->select.kind == SELECT_VALUE)) {
            return true;
        }
    }
    return false;
}

static void add_input(const Engine *engine, const Matrix *matrix, int reads, Demand *demand) {
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        const Buffer *component = matrix->components[i];
        if (!component || !component_is_read((Component)i, reads)) {
            continue;
        }
        uint64_t bytes = buffer_bytes(component);
        demand->input_components++;
        demand->input_bytes += bytes;
        for (int position = 0; position < engine->device_count; position++) {
            const Device *device = &engine->devices[position];
            Holding *holding = &demand->holdings[position];
            holding->missing_bytes += buffer_is_resident(component, device) ? 0 : bytes;
            holding->pinned_bytes += buffer_is_held(component, device) ? bytes : 0;
        }
    }
}

static void add_derived(void *holdings, const Device *device, const char *name, uint64_t bytes,
                        bool held) {
    (void)name;
    if (!device_is_host(device)) {
        Holding *holding = (Holding *)holdings + device->position;
        holding->derived_bytes += bytes;
        holding->pinned_bytes += held ? bytes : 0;
    }
}

static void add_history(const Engine *engine, const Job *job, Demand *demand) {
    const Graph *graph = job->a.graph;
    demand->uses += (double)usage_since_warmup(graph);
    demand->is_familiar_to_host = usage_is_familiar(graph, &engine->host, job->operation);
    derived_visit(graph->matrix, add_derived, demand->holdings);
    for (int position = 0; position < engine->device_count; position++) {
        Holding *holding = &demand->holdings[position];
        bool has_run = usage_is_familiar(graph, &engine->devices[position], job->operation);
        holding->derived_bytes = has_run ? holding->derived_bytes : 0;
        holding->is_familiar =
            has_run && (holding->derived_bytes > 0 || holding->missing_bytes < demand->input_bytes);
    }
}

/* A traversal's steps are too many and too small to gain from several devices. */
static void add_sharding(const Job *job, Demand *demand) {
    /* A value and its presence byte. */
    const double vertex_bytes = 9;
    demand->sharding = job_sharding(job);
    demand->shards_for_speed = job->operation != OP_BFS && job->operation != OP_SSSP;
    Extent a = operand_extent(&job->a, 0);
    bool is_spmv = job->operation == OP_SPMV;
    double length = is_spmv ? fmin(fmax(a.rows, a.cols), a.entries) : a.rows;
    demand->exchanged_bytes = a.rows * vertex_bytes;
    demand->vector_bytes = estimated_bytes(length * vertex_bytes * (is_spmv ? 4 : 7));
}

Demand job_demand(const Engine *engine, const Job *job) {
    Demand demand = {
        .steps = 1,
        .shows_entries = job->selection.limit > 0 && job->reduce != REDUCE_SCALAR,
        .uses = 1,
        .deterministic = job->deterministic,
    };
    AlgorithmCost cost = {0};
    if (operation_is_algorithm(job->operation)) {
        cost = algorithm_cost(job);
        demand.work = cost.work;
        demand.cpu_effort = cost.work;
        demand.gpu_effort = cost.work;
        demand.steps = fmax(cost.steps, 1);
        demand.scratch_bytes = cost.scratch_bytes;
    } else {
        add_linear_demand(engine, job, &demand);
    }

    Graph *inputs[MAX_JOB_INPUTS];
    int count = job_inputs(job, inputs);
    for (int i = 0; i < count; i++) {
        bool values = reads_values_of(job, inputs[i], cost.reads_values);
        add_input(engine, inputs[i]->matrix, values ? READ_ENTRIES : READ_PATTERN, &demand);
    }
    if (job->a.kind == OPERAND_STORED) {
        add_history(engine, job, &demand);
        add_sharding(job, &demand);
    }
    return demand;
}
