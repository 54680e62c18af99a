#include "daemon/work/generation.h"

#include "daemon/cluster/graphs.h"
#include "engine/graph/generate.h"
#include "engine/io/batch/deal.h"

/* With fewer edges to draw, the host is done before a GPU would be. */
enum { LEAST_DRAWS_FOR_GPU = 1 << 17 };

typedef struct {
    const GraphRequest *parsed;
    Graph *graph;
} Generation;

static Graph *generate_with(Run *run, const GraphRequest *parsed) {
    return graph_generate(run, &parsed->generator, parsed->options.storage,
                          parsed->options.wide_offsets);
}

static void perform_generation(Task *task, Run *run) {
    Generation *generation = task->context;
    generation->graph = generate_with(run, generation->parsed);
}

/* The least busy of the devices that could generate, or NULL. */
static Device *least_busy_device(Workers *workers, Engine *engine, Where where) {
    Device *best = NULL;
    uint64_t least_tasks = UINT64_MAX;
    for (int i = 0; i < engine->device_count; i++) {
        Device *device = &engine->devices[i];
        Occupancy occupancy = workers_occupancy(workers, device);
        uint64_t tasks = occupancy.queued + occupancy.running;
        if (tasks < least_tasks && (where == WHERE_GPU || !device_is_cpu(device))) {
            best = device;
            least_tasks = tasks;
        }
    }
    return best;
}

static Graph *generate_on(Workers *workers, Run *host, Device *device, const GraphRequest *parsed,
                          const char *team) {
    Generation generation = {.parsed = parsed};
    Task task = {.device = device,
                 .is_long = true,
                 .team = team,
                 .control = host->control,
                 .context = &generation,
                 .perform = perform_generation};
    if (!workers_perform(workers, &task, &host->error)) {
        graph_release(generation.graph);
        return NULL;
    }
    return generation.graph;
}

typedef struct {
    Generator generator;
    Format storage;
    bool wide_offsets;
} PartsOrder;

static void generate_parts(Run *run, const TaskInput *input) {
    const PartsOrder *order = input->message;
    Graph **made = input->context;
    SCOPED_GRAPH *graph =
        graph_generate_parts(run, &order->generator, order->storage, order->wide_offsets);
    if (graph && cluster_adopt(run, graph) && made) {
        *made = graph_retain(graph);
    }
}

const ClusterTask GENERATE_TASK = {"generate", generate_parts};

static Graph *generate_distributed(Run *host, const GraphRequest *parsed) {
    PartsOrder order = {parsed->generator, parsed->options.storage, parsed->options.wide_offsets};
    SCOPED_GRAPH *graph = NULL;
    return cluster_run(host, &GENERATE_TASK, &order, sizeof order, &graph) ? graph_retain(graph)
                                                                           : NULL;
}

Graph *generate_graph(Workers *workers, Run *host, const GraphRequest *parsed, const char *team) {
    uint64_t draws = 0;
    if (!generator_check(&parsed->generator, &draws, &host->error)) {
        return NULL;
    }
    const Dealer *dealer = parsed->options.dealer;
    if (dealer && draws >= dealer->least_entries && parsed->where != WHERE_GPU) {
        return generate_distributed(host, parsed);
    }
    Device *device = least_busy_device(workers, host->engine, parsed->where);
    if (parsed->where == WHERE_GPU && !device) {
        fail(&host->error, STATUS_NO_DEVICE, "`device` is gpu, but this daemon has no GPU");
        return NULL;
    }
    if (parsed->where == WHERE_GPU) {
        return generate_on(workers, host, device, parsed, team);
    }
    if (device && parsed->where == WHERE_AUTO && draws >= LEAST_DRAWS_FOR_GPU) {
        Graph *graph = generate_on(workers, host, device, parsed, team);
        if (host->error.status != STATUS_NO_MEMORY) {
            return graph;
        }
        error_clear(&host->error);
    }
    return generate_with(host, parsed);
}
