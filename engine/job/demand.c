#include "engine/job/demand.h"

#include <math.h>

#include "engine/algorithms/algorithms.h"
#include "engine/job/operand.h"
#include "engine/job/shape.h"
#include "engine/job/typing.h"
#include "engine/job/usage.h"
#include "engine/matrix/derived.h"

static uint64_t to_bytes(double bytes) {
    return (uint64_t)fmin(bytes, 0x1p62);
}

static void estimate_mxm(const Job *job, double entry_bytes, Demand *demand) {
    /* A mask entry costs as much as this many steps along its rows, however short they are. */
    const double entry_effort = 8;
    Extent a = operand_extent(&job->a, 0);
    Extent b = operand_extent(&job->b, 0);
    bool kept = job->reduce == REDUCE_NONE;
    demand->workload = WORKLOAD_MXM;
    if (job->mask.kind != OPERAND_NONE && !job->mask.complement) {
        double masked = operand_extent(&job->mask, 0).entries;
        demand->work =
            masked * fmin(mean_length(a.entries, a.rows), mean_length(b.entries, b.cols));
        demand->gpu_effort = demand->work + masked * entry_effort;
        demand->scratch_bytes = to_bytes(kept ? masked * 2 * entry_bytes : 0);
    } else if (!operand_is_vector(&job->a) && !operand_is_vector(&job->b)) {
        demand->work =
            a.entries * job_sampled_products(job, &(ProductShape){.a = a, .b = b}) / a.entries;
        double results = kept ? fmin(demand->work, a.rows * b.cols) : a.rows;
        demand->scratch_bytes = to_bytes(results * entry_bytes);
    }
}

static bool is_constant(const Operand *operand, bool values_are_read) {
    return !values_are_read || operand->kind == OPERAND_NUMBER ||
           (operand->kind == OPERAND_STORED && matrix_is_iso(operand->graph->matrix));
}

/* The rates are measured with an x that the CPU's caches mostly hold. A longer one misses. */
static double cache_penalty(double x_bytes) {
    const double cached_bytes = 4 << 20;
    const double greatest_penalty = 3;
    return fmin(sqrt(fmax(x_bytes / cached_bytes, 1)), greatest_penalty);
}

static void estimate_spmv(const Job *job, Extent a, Extent x, Type type, Demand *demand) {
    Multiply multiply = job->semiring.multiply;
    bool pushed = spmv_pushes((uint64_t)x.entries, (uint32_t)a.cols);
    demand->work = pushed ? x.entries * mean_length(a.entries, a.cols) : a.entries;
    if (x.entries >= a.cols && is_constant(&job->a, multiply_reads_first(multiply)) &&
        is_constant(&job->b, multiply_reads_second(multiply))) {
        demand->workload = WORKLOAD_DEGREES;
        demand->cpu_effort = fmin(a.rows, a.entries);
    } else if (!pushed) {
        double x_bytes = a.cols * (double)type_size(type);
        demand->cpu_effort = demand->work * cache_penalty(x_bytes);
    }
}

static void estimate_linear(const Job *job, const Typing *typing, Demand *demand) {
    double entry_bytes = (double)(sizeof(uint32_t) + type_size(typing->output));
    Extent a = operand_extent(&job->a, 0);
    Extent b = operand_extent(&job->b, a.cols);
    if (job->operation == OP_MXM) {
        estimate_mxm(job, entry_bytes, demand);
    } else if (job->operation == OP_SPMV) {
        estimate_spmv(job, a, b, typing->input, demand);
        demand->scratch_bytes = to_bytes(fmin(a.rows, a.entries) * entry_bytes);
    } else {
        demand->work = a.entries + b.entries;
        demand->scratch_bytes = to_bytes(demand->work * entry_bytes);
    }
}

/* The question that the product will put to the registry. */
static KernelQuery query_for(const Job *job, const Typing *typing) {
    const Matrix *a = job->a.graph->matrix;
    Extent left = operand_extent(&job->a, 0);
    double x_entries = operand_extent(&job->b, left.cols).entries;
    KernelQuery query = {
        .operation = KERNEL_MXM_ROWS,
        .signature = signature_of(typing->semiring, typing->input),
        .format = FORMAT_SPARSE,
        .entries = a->entries,
        .deterministic = job->deterministic,
    };
    if (job->operation == OP_MXM && job->mask.kind != OPERAND_NONE && !job->mask.complement) {
        query.operation = KERNEL_MXM_DOT;
        query.mask_entries = (uint64_t)operand_extent(&job->mask, 0).entries;
    } else if (job->operation == OP_SPMV &&
               !spmv_pushes((uint64_t)x_entries, (uint32_t)left.cols)) {
        query.operation = KERNEL_SPMV;
        query.format = format_is_dense(a->format) ? a->format : FORMAT_SPARSE;
        query.x_is_full = x_entries >= left.cols;
    }
    return query;
}

static KernelChoice ask(const Device *device, KernelQuery query) {
    query.budget = device->budget;
    return registry_find(&device->backend->registry, &query);
}

static void ask_kernels(const Engine *engine, const Job *job, const Typing *typing,
                        Demand *demand) {
    KernelQuery query = query_for(job, typing);
    KernelChoice on_host = ask(&engine->host, query);
    KernelChoice on_device = engine->device_count > 0 ? ask(&engine->devices[0], query) : on_host;
    demand->cpu_effort *= on_host.kernel ? on_host.cost : 1;
    demand->gpu_effort *= on_device.kernel ? on_device.cost : 1;
    demand->gpu_declines = on_device.kernel ? NULL : on_device.why_not;
    demand->scratch_bytes += max_u64(on_host.scratch_bytes, on_device.scratch_bytes);
}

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
    demand->uses += (double)usage_since_rehearsal(graph);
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
    demand->vector_bytes = to_bytes(length * vertex_bytes * (is_spmv ? 4 : 7));
}

Demand job_demand(const Engine *engine, const Job *job) {
    Demand demand = {
        .steps = 1,
        .shows_entries = job->selection.limit > 0 && job->reduce != REDUCE_SCALAR,
        .uses = 1,
        .deterministic = job->deterministic,
    };
    AlgorithmCost cost = {0};
    Typing typing = {0};
    if (operation_is_algorithm(job->operation)) {
        cost = algorithm_cost(job);
        demand.work = cost.work;
        demand.steps = fmax(cost.steps, 1);
        demand.scratch_bytes = cost.scratch_bytes;
    } else {
        typing = job_typing(job);
        estimate_linear(job, &typing, &demand);
    }
    demand.gpu_effort = demand.gpu_effort > 0 ? demand.gpu_effort : demand.work;
    demand.cpu_effort = demand.cpu_effort > 0 ? demand.cpu_effort : demand.gpu_effort;
    if (operation_is_product(job->operation) && !operand_is_vector(&job->a)) {
        ask_kernels(engine, job, &typing, &demand);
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
