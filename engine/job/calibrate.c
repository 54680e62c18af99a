/* Measures the scheduler's rates, by timing real jobs on small generated graphs. */
#include <math.h>

#include "engine/base/clock.h"
#include "engine/job/demand.h"
#include "engine/job/placement.h"
#include "engine/job/result.h"

enum { TINY_SCALE = 6, MXM_SCALE = 12, SPMV_SCALE = 16, REPEATS = 5 };

/* Repeats stop after this long, so that a slow machine still starts promptly. */
static const double PATIENCE_MS = 40;

typedef struct {
    Graph *tiny;
    Graph *for_mxm;
    Graph *for_spmv;
} Samples;

typedef struct {
    double best_ms;
    double work;
    double prefetch_ms_per_byte;
} Timing;

static Graph *generate(Lane *lane, int scale, Error *error) {
    Generator generator = {.kind = GENERATOR_KRONECKER,
                           .scale = scale,
                           .edge_factor = 16,
                           .type = TYPE_FP32,
                           .weighted = true};
    Run run;
    run_begin(&run, lane);
    Graph *graph = graph_generate(&run, &generator, FORMAT_SPARSE, false);
    run_end(&run);
    if (!graph) {
        fail(error, run.error.status, "%s", run.error.message);
    }
    return graph;
}

static Job sample_job(Operation operation, Graph *graph) {
    Job job = job_defaults(operation);
    job.a = (Operand){.kind = OPERAND_STORED, .graph = graph};
    if (operation == OP_MXM) {
        job.b = job.a;
        job.mask = job.a;
        job.mask.structural = true;
    } else {
        job.b = (Operand){.kind = OPERAND_NUMBER, .number = scalar_int64(1)};
    }
    return job;
}

static bool time_job(Lane *lane, Job job, Timing *timing, Error *error) {
    Demand demand = job_demand(lane->device->engine, &job);
    *timing = (Timing){.best_ms = INFINITY, .work = fmax(demand.work, 1)};
    double first_start = clock_ms();
    for (int repeat = 0; repeat < REPEATS && (repeat < 2 || clock_ms() - first_start < PATIENCE_MS);
         repeat++) {
        Run run;
        Outcome outcome;
        run_begin(&run, lane);
        double start = clock_ms();
        bool done = job_execute(&run, &job, &outcome);
        double elapsed = clock_ms() - start - outcome.prefetch_ms - outcome.plan_ms;
        outcome_free(&outcome);
        run_end(&run);
        if (!done) {
            return fail(error, run.error.status, "%s", run.error.message);
        }
        timing->best_ms = fmin(timing->best_ms, elapsed);
        timing->prefetch_ms_per_byte += outcome.prefetch_ms / (double)demand.input_bytes;
    }
    return true;
}

/* Noise can hide a fast device's share of the time; it is never taken as less than a tenth. */
static double rate_of(Timing timing, double latency_ms) {
    return fmax(timing.best_ms - latency_ms, timing.best_ms / 10) / timing.work;
}

static bool measure(Lane *lane, const Samples *samples, Speed *speed, double *prefetch_ms_per_byte,
                    Error *error) {
    Timing tiny;
    Timing spmv;
    Timing mxm;
    if (!time_job(lane, sample_job(OP_SPMV, samples->tiny), &tiny, error) ||
        !time_job(lane, sample_job(OP_MXM, samples->for_mxm), &mxm, error) ||
        !time_job(lane, sample_job(OP_SPMV, samples->for_spmv), &spmv, error)) {
        return false;
    }
    *speed = (Speed){tiny.best_ms, rate_of(spmv, tiny.best_ms), rate_of(mxm, tiny.best_ms)};
    *prefetch_ms_per_byte = spmv.prefetch_ms_per_byte;
    return true;
}

static bool measure_rates(Engine *engine, Lane *lane, Rates *rates, Error *error) {
    SCOPED_GRAPH *tiny = generate(lane, TINY_SCALE, error);
    SCOPED_GRAPH *for_mxm = generate(lane, MXM_SCALE, error);
    SCOPED_GRAPH *for_spmv = generate(lane, SPMV_SCALE, error);
    Samples samples = {tiny, for_mxm, for_spmv};
    double unused = 0;
    return tiny && for_mxm && for_spmv &&
           measure(&engine->host_lane, &samples, &rates->cpu, &unused, error) &&
           measure(lane, &samples, &rates->gpu, &rates->prefetch_ms_per_byte, error);
}

bool engine_calibrate(Engine *engine, Error *error) {
    if (engine->device_count == 0) {
        return true;
    }
    /* The samples go under a budget of their own, so that a small one can still be measured, and
     * they leave no trace in the counters. */
    const uint64_t sample_bytes = 256 << 20;
    Device *device = &engine->devices[0];
    Device device_before = *device;
    Device host_before = engine->host;
    device->budget = max_u64(device->budget, sample_bytes);
    engine->host.budget = max_u64(engine->host.budget, sample_bytes);

    Lane lane;
    bool measured = lane_open(&lane, device, error);
    if (measured) {
        measured = measure_rates(engine, &lane, &engine->rates, error);
        lane_close(&lane);
    }
    *device = device_before;
    engine->host = host_before;
    return measured;
}
