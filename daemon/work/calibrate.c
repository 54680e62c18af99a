/* Times real jobs on generated graphs of growing size. They run on the workers that will serve the
 * clients, since what it costs to wake a team of threads depends on the other teams there are. */
#include "daemon/work/calibrate.h"
#include "engine/linear/linear.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/clock.h"
#include "engine/graph/generate.h"
#include "engine/job/execute.h"
#include "engine/schedule/demand.h"

enum { EDGE_FACTOR = 8, REPEATS = 7 };

/* The sizes lie closest where the CPU's threads join in, which is also where a GPU draws level. */
static const int SCALES[] = {4, 8, 10, 11, 12, 13, 14, 16, 18, 20};

/* A curve ends with its first point that takes this long. */
static const double LONGEST_SAMPLE_MS = 2;
/* No larger graph is begun after this long on one card. CPU ranks exist only for tests. */
static const double GPU_PATIENCE_MS = 500;
static const double CPU_RANK_PATIENCE_MS = 10;

typedef struct {
    Engine *engine;
    Workers *workers;
    Error *error;
    Device *device;
    DeviceRates rates;
    Speed host_speed; /* It is measured beside the first device. */
    int scale;
    Graph *graph;
    Graph *vector;
} Calibration;

/* One point of a curve, to be measured on a worker. */
typedef struct {
    const Calibration *calibration;
    Workload workload;
    double amount;
    int count;
    double ms[REPEATS];
    double planning_ms[REPEATS];
} Point;

static int compare_times(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *times, int count) {
    qsort(times, (size_t)count, sizeof *times, compare_times);
    return times[(count - 1) / 2];
}

/* For running times: the teams of threads that come and go meanwhile only ever add to them. */
static double least(const double *times, int count) {
    double least_ms = times[0];
    for (int i = 1; i < count; i++) {
        least_ms = fmin(least_ms, times[i]);
    }
    return least_ms;
}

/* The first run also loads kernels and starts threads, so there is always a second. */
static bool wants_another_run(const Point *point) {
    return point->count < 2 ||
           (point->count < REPEATS && least(point->ms, point->count) < 2 * LONGEST_SAMPLE_MS);
}

static bool perform_on(const Calibration *calibration, Device *device,
                       void (*perform)(Task *task, Run *run), void *context) {
    Task task = {.device = device, .context = context, .perform = perform};
    return workers_perform(calibration->workers, &task, calibration->error);
}

static Graph *varied_vector(Run *host, Ids *ids) {
    SCOPED_MATRIX *matrix = matrix_create(host, FORMAT_FULL, TYPE_FP32, 1, ids->count);
    float *values =
        matrix ? matrix_allocate(host, matrix, COMPONENT_VALUES, ids->count, sizeof *values) : NULL;
    if (!values) {
        return NULL;
    }
    matrix->entries = ids->count;
    for (uint32_t i = 0; i < ids->count; i++) {
        values[i] = (float)i;
    }
    return graph_wrap(host, matrix, NULL, ids);
}

static void generate_operands(Task *task, Run *run) {
    Calibration *calibration = task->context;
    Generator generator = {.kind = GENERATOR_UNIFORM,
                           .scale = calibration->scale,
                           .edge_factor = EDGE_FACTOR,
                           .type = TYPE_FP32,
                           .weighted = true};
    calibration->graph = graph_generate(run, &generator, FORMAT_SPARSE, false);
    if (calibration->graph) {
        Run host;
        run_begin_part(&host, run, &run->engine->host_stream);
        calibration->vector = varied_vector(&host, calibration->graph->col_ids);
        run_end_part(&host, run);
    }
}

static LinearJob sample_product(Workload workload, Graph *graph, Graph *vector) {
    LinearJob job = LINEAR_DEFAULTS(OP_SPMV);
    job.a = (Operand){.kind = OPERAND_STORED, .graph = graph};
    job.b = (Operand){.kind = OPERAND_STORED, .graph = vector};
    if (workload != WORKLOAD_SPMV) {
        job.semiring.multiply.name = MULTIPLY_PAIR;
    }
    if (workload == WORKLOAD_MXM) {
        job.operation = &OP_MXM;
        job.b = job.a;
        job.mask = job.a;
        job.mask.structural = true;
    }
    return job;
}

/* The same entries, with nothing derived from them yet. */
static Graph *unplanned_alias(Run *run, const Graph *graph) {
    SCOPED_MATRIX *matrix = matrix_alias(run, graph->matrix);
    return graph_wrap(run, matrix, graph->row_ids, graph->col_ids);
}

static bool time_job(Run *parent, const Job *job, double *running_ms, double *planning_ms) {
    Run run;
    Outcome outcome;
    run_begin_part(&run, parent, parent->stream);
    double start_ms = clock_ms();
    job_execute(&run, job, &outcome);
    bool done = run_end_part(&run, parent);
    *running_ms = clock_ms() - start_ms - outcome.prefetch_ms - outcome.plan_ms;
    *planning_ms = outcome.plan_ms;
    outcome_free(&outcome);
    return done;
}

static void time_workload(Task *task, Run *run) {
    Point *point = task->context;
    for (; wants_another_run(point); point->count++) {
        SCOPED_GRAPH *graph = unplanned_alias(run, point->calibration->graph);
        if (!graph) {
            return;
        }
        LinearJob product = sample_product(point->workload, graph, point->calibration->vector);
        Job job = job_of(linear_call(&product));
        job.selection.limit = 0;
        Demand demand = job_demand(run->engine, &job, (Usage){0});
        point->amount = run_on_host(run) ? demand.cost.cpu_effort : demand.cost.gpu_effort;
        if (!time_job(run, &job, &point->ms[point->count], &point->planning_ms[point->count])) {
            return;
        }
    }
}

static void time_moving(Task *task, Run *run) {
    Point *point = task->context;
    const Buffer *indices = point->calibration->graph->matrix->components[COMPONENT_INDICES];
    point->amount = (double)buffer_bytes(indices);
    for (; wants_another_run(point) && run_wait(run); point->count++) {
        double start_ms = clock_ms();
        SCOPED_BUFFER *copy =
            buffer_from_host(run, buffer_host_data(indices), buffer_bytes(indices), 1);
        point->ms[point->count] = clock_ms() - start_ms;
    }
}

static bool has_ended(const Curve *curve) {
    return curve->count > 1 && curve->ms[curve->count - 1] > LONGEST_SAMPLE_MS;
}

static bool extend_curves(Calibration *calibration, Device *device, Speed *speed) {
    for (int workload = 0; workload < WORKLOAD_COUNT; workload++) {
        Point point = {.calibration = calibration, .workload = (Workload)workload};
        if (has_ended(&speed->running[workload])) {
            continue;
        }
        if (!perform_on(calibration, device, time_workload, &point)) {
            return false;
        }
        curve_add(&speed->running[workload], point.amount, least(point.ms, point.count));
        curve_add(&speed->planning[workload], point.amount, median(point.planning_ms, point.count));
    }
    return true;
}

static bool measure_size(Calibration *calibration) {
    Engine *engine = calibration->engine;
    Device *device = calibration->device;
    bool is_first = device->position == 0;
    Point move = {.calibration = calibration};
    bool measured =
        perform_on(calibration, device, generate_operands, calibration) &&
        (!is_first || extend_curves(calibration, &engine->host, &calibration->host_speed)) &&
        extend_curves(calibration, device, &calibration->rates.speed) &&
        perform_on(calibration, device, time_moving, &move);
    if (measured) {
        curve_add(&calibration->rates.moving, move.amount, median(move.ms, move.count));
        engine->rates.devices[device->position] = calibration->rates;
        engine->rates.cpu = is_first ? calibration->host_speed : engine->rates.cpu;
    }
    graph_release(calibration->graph);
    graph_release(calibration->vector);
    calibration->graph = NULL;
    calibration->vector = NULL;
    return measured;
}

/* A device this slow is not worth the wait for a larger graph. */
static bool is_worth_going_on(const Calibration *calibration) {
    return !has_ended(&calibration->rates.speed.running[WORKLOAD_SPMV]);
}

static void forget_counts(Device *device) {
    device->peak = device->used;
    device->prefetched_bytes = 0;
    device->evictions = 0;
}

static bool measure_device(Device *device, Workers *workers, Error *error) {
    bool is_rank = device_is_cpu(device);
    double until_ms = clock_ms() + (is_rank ? CPU_RANK_PATIENCE_MS : GPU_PATIENCE_MS);
    Calibration calibration = {
        .engine = device->engine, .workers = workers, .error = error, .device = device};
    for (size_t i = 0; i < COUNT_OF(SCALES); i++) {
        calibration.scale = SCALES[i];
        bool has_slope = i > 0;
        if (!measure_size(&calibration) ||
            (has_slope && (clock_ms() > until_ms || !is_worth_going_on(&calibration)))) {
            break;
        }
    }
    /* Jobs of a size that does not fit need no rates. */
    if (error->status == STATUS_NO_MEMORY) {
        error_clear(error);
    }
    forget_counts(&device->engine->host);
    forget_counts(device);
    return !failed(error);
}

/* The first position that has this device's card. CPU ranks are all one. */
static int first_listing(const Device *device) {
    const Device *first = device->engine->devices;
    while (first->backend != device->backend ||
           (!device_is_cpu(device) && first->ordinal != device->ordinal)) {
        first++;
    }
    return first->position;
}

/* Equal cards get equal rates, or noise would send every job to the same one. */
bool calibrate(Engine *engine, Workers *workers, Error *error) {
    DeviceRates *rates = engine->rates.devices;
    for (int position = 0; position < engine->device_count; position++) {
        int model = first_listing(&engine->devices[position]);
        if (model == position) {
            if (!measure_device(&engine->devices[position], workers, error)) {
                return false;
            }
            model = 0;
            while (model < position && !rates_are_alike(&rates[model], &rates[position])) {
                model++;
            }
        }
        rates[position] = rates[model];
    }
    return true;
}
