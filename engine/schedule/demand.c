#include "engine/schedule/demand.h"

#include "engine/device/recipe.h"
#include "engine/matrix/derived.h"
#include "engine/schedule/kernels.h"

/* What the job's device reads of a graph, as READ_ flags. */
static int reads_of(OperationCall call, const Cost *cost, const Graph *graph) {
    int reads = 0;
    FOR_EACH_PARAMETER (parameter, call.operation) {
        const Operand *operand = call_argument(call, parameter);
        bool stays_on_host = cost->picks_rows && (parameter == call.operation->parameters ||
                                                  parameter_is_mask(parameter));
        if (parameter_is_operand(parameter) && operand->graph == graph && !stays_on_host) {
            reads |= call_reads(call, parameter);
        }
    }
    return reads;
}

static void add_missing(const Buffer *component, const Device *device, DeviceResidency *residency) {
    uint64_t delta_bytes = 0;
    residency->missing_bytes += buffer_bytes(component);
    if (buffer_can_be_made(component, device, &delta_bytes)) {
        residency->merged_bytes += buffer_bytes(component);
        /* The components mostly share one. */
        residency->delta_bytes = max_u64(residency->delta_bytes, delta_bytes);
    }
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
        demand->unmerged_bytes += buffer_is_deferred(component) ? bytes : 0;
        for (int position = 0; position < engine->device_count; position++) {
            const Device *device = &engine->devices[position];
            DeviceResidency *residency = &demand->residencies[position];
            if (!buffer_is_resident(component, device)) {
                add_missing(component, device, residency);
            }
            residency->pinned_bytes += buffer_is_held(component, device) ? bytes : 0;
        }
    }
}

typedef struct {
    const Engine *engine;
    Demand *demand;
} ColumnTally;

static void add_column(void *context, int column, const Matrix *values) {
    (void)column;
    const ColumnTally *tally = context;
    add_input(tally->engine, values, READ_ENTRIES, tally->demand);
}

static void add_derived(void *residencies, const Device *device, const char *name, uint64_t bytes,
                        bool held) {
    (void)name;
    if (!device_is_host(device)) {
        DeviceResidency *residency = (DeviceResidency *)residencies + device->position;
        residency->derived_bytes += bytes;
        residency->pinned_bytes += held ? bytes : 0;
    }
}

static void add_usage(const Engine *engine, const Graph *graph, const Usage *usage,
                      Demand *demand) {
    demand->uses += (double)usage->uses;
    demand->is_familiar_to_host = usage_is_familiar(usage, &engine->host);
    derived_visit(graph->matrix, add_derived, demand->residencies);
    for (int position = 0; position < engine->device_count; position++) {
        DeviceResidency *residency = &demand->residencies[position];
        bool has_run = usage_is_familiar(usage, &engine->devices[position]);
        residency->derived_bytes = has_run ? residency->derived_bytes : 0;
        residency->is_familiar =
            has_run && (residency->derived_bytes > 0 ||
                        residency->missing_bytes - residency->merged_bytes < demand->input_bytes);
    }
}

static void add_sharding(OperationCall call, Demand *demand) {
    const double usual_vectors = 7;
    double vector_bytes = operand_extent(call_first_operand(call), 0).rows * VECTOR_SLOT_BYTES;
    demand->sharding = call_sharding(call);
    demand->exchanged_bytes = vector_bytes;
    if (demand->cost.vector_bytes == 0) {
        demand->cost.vector_bytes = estimated_bytes(usual_vectors * vector_bytes);
    }
}

static KernelChoice ask(const Device *device, KernelQuery query) {
    query.budget = device->budget;
    return registry_find(&device->backend->registry, &query);
}

static void add_kernels(const Engine *engine, KernelQuery query, Demand *demand) {
    KernelChoice on_host = ask(&engine->host, query);
    KernelChoice on_device = engine->device_count > 0 ? ask(&engine->devices[0], query) : on_host;
    demand->cost.cpu_effort *= on_host.kernel ? on_host.cost : 1;
    demand->cost.gpu_effort *= on_device.kernel ? on_device.cost : 1;
    demand->gpu_declines = on_device.kernel ? NULL : on_device.why_not;
    demand->cost.scratch_bytes += max_u64(on_host.scratch_bytes, on_device.scratch_bytes);
}

/* The whole's cost has the part's already, but not what its kernels make of that. */
static void add_kernels_of_part(const Engine *engine, const Cost *part, Demand *demand) {
    Demand alone = {.cost = *part};
    if (part->has_query) {
        add_kernels(engine, part->query, &alone);
    }
    demand->cost.cpu_effort += alone.cost.cpu_effort - part->cpu_effort;
    demand->cost.gpu_effort += alone.cost.gpu_effort - part->gpu_effort;
    demand->cost.scratch_bytes = max_u64(demand->cost.scratch_bytes, alone.cost.scratch_bytes);
    demand->gpu_declines = demand->gpu_declines ? demand->gpu_declines : alone.gpu_declines;
}

static void add_readiness(const Engine *engine, OperationCall call, Demand *demand) {
    const char *why = NULL;
    Readiness readiness = call_readiness(engine, call, &demand->cost, &why);
    demand->lacks_kernels = readiness == KERNELS_TO_COMPILE;
    if (readiness == KERNELS_UNAVAILABLE) {
        demand->gpu_declines = why;
    }
}

/* Those that its steps do not already pay for. */
static double further_phases(const Cost *cost, const Usage *usage) {
    double phases = (double)usage->longest_walk;
    phases = cost->most_phases > 0 ? fmin(phases, cost->most_phases) : phases;
    return fmax(cost->walks * phases - cost->steps, 0);
}

static void add_planning(const Engine *engine, OperationCall call, Demand *demand) {
    const Operand *operand = call_first_operand(call);
    const Matrix *matrix = operand->graph->matrix;
    const Device *device = &engine->devices[0];
    demand->is_symmetric = matrix->symmetric && operand->select.kind == SELECT_ALL;
    if (engine->device_count > 0 && device->backend->planned_panel_entries && matrix->entries > 0) {
        demand->planned_panel_bytes =
            device->backend->planned_panel_entries(device, matrix->entries) *
            (demand->streamed_bytes / matrix->entries);
    }
}

Demand job_demand(const Engine *engine, const Job *job, Usage usage) {
    OperationCall call = job->call;
    Cost cost = call.operation->cost(call.parameters);
    Demand demand = {
        .cost = cost,
        .further_phases = further_phases(&cost, &usage),
        .uses = 1,
        .outgrown_fullness = usage.outgrown_fullness,
        .shows_entries = job->selection.limit > 0 && !call_single_number_hint(call),
    };
    demand.cost.steps = fmax(cost.steps, 1);
    if (cost.has_query) {
        add_kernels(engine, cost.query, &demand);
    }
    const Composition *composition = call_composition(call);
    for (int i = 0; composition && i < composition->part_count; i++) {
        add_kernels_of_part(engine, &composition->parts[i], &demand);
    }
    if (job->where != WHERE_CPU) {
        add_readiness(engine, call, &demand);
    }
    const Graph *input = NULL;
    for (int i = 0; (input = call_input(call, i)); i++) {
        int reads = composition ? composition->inputs[i].reads : reads_of(call, &cost, input);
        uint64_t before = demand.input_bytes;
        add_input(engine, input->matrix, reads, &demand);
        if (i == 0 || cost.panels.kind == PANELS_IN_PAIRS) {
            demand.streamed_bytes += demand.input_bytes - before;
        }
        call_visit_columns(call, input, add_column, &(ColumnTally){engine, &demand});
    }
    if (job_graph(job)) {
        add_usage(engine, job_graph(job), &usage, &demand);
    }
    if (job_graph(job) && !composition) {
        add_sharding(call, &demand);
    } else {
        demand.cost.panels = (PanelCost){0};
    }
    if (demand.cost.panels.reuses_plan) {
        add_planning(engine, call, &demand);
    }
    return demand;
}
