/* A graph earning its move, on real workers. The rates make a CPU rank pass for a fast device. */
#include <unistd.h>

#include "daemon/work/placing.h"
#include "daemon/work/warmup.h"
#include "engine/graph/change.h"
#include "engine/graph/generate.h"
#include "engine/job/execute.h"
#include "engine/linear/linear.h"
#include "engine/schedule/usage.h"
#include "tests/unit/support/fixture.h"
#include "tests/unit/support/jobs.h"

typedef struct {
    History *history;
    const Job *job;
} Served;

static void perform_job(Task *task, Run *run) {
    Outcome outcome;
    const Served *served = task->context;
    history_execute(served->history, run, served->job, &outcome);
    outcome_free(&outcome);
}

/* Runs the job as the daemon would, and then the warmup that it earns. */
static Placement serve(Warmups *warmups, Engine *engine, Job *job) {
    Error error = {0};
    Placement placement;
    Served served = {workers_history(warmups->workers), job};
    Task task = {.context = &served, .perform = perform_job};
    assert_true(workers_place(warmups->workers, job, 0, &placement, &error));
    task_aim(&task, engine, &placement);
    assert_true(workers_perform(warmups->workers, &task, &error));
    Warmup *warmup = warmup_earned(warmups, engine, job, &placement, false);
    if (warmup) {
        assert_null(warmup_earned(warmups, engine, job, &placement, false));
        Request request = {0};
        warmup_start(warmup, &request);
    }
    while (!warmups_are_over(warmups)) {
        usleep(1000);
    }
    return placement;
}

static void a_graph_that_keeps_being_used_moves_in_the_background(void **state) {
    Run *run = fixture_run(state);
    Engine *engine = run->engine;
    /* Each job on the CPU loses 1 ms, and two components take 3.4 ms to move. */
    engine->rates = (Rates){.devices[0].moving = curve_line(1.7, 0)};
    engine->rates.cpu.running[WORKLOAD_DEGREES] = curve_line(1.1, 0);
    engine->rates.devices[0].speed.running[WORKLOAD_DEGREES] = curve_line(0.1, 0);
    Generator generator = {GENERATOR_UNIFORM, .scale = 6, .edge_factor = 4, .weighted = true,
                           .type = TYPE_FP32};
    SCOPED_GRAPH *graph = graph_generate(run, &generator, FORMAT_SPARSE, false);
    graph->stamp = 1;
    LinearJob product = LINEAR_DEFAULTS(OP_SPMV);
    product.a = (Operand){.kind = OPERAND_STORED, .graph = graph};
    product.b = (Operand){.kind = OPERAND_NUMBER, .number = scalar_int64(1)};
    product.semiring.multiply.name = MULTIPLY_SECOND;
    Job job = job_of(linear_call(&product));

    Warmups warmups = {.workers = workers_open(engine, 1, &run->error), .most_ms = 1e6};
    Buffer *const *components = graph->matrix->components;
    for (int use = 1; use <= 6; use++) {
        Placement placement = serve(&warmups, engine, &job);
        assert_int_equal(placement.device_count, use > 4);
        assert_int_equal(buffer_is_resident(components[COMPONENT_INDICES], &engine->devices[0]),
                         use >= 4);
    }
    assert_false(buffer_is_resident(components[COMPONENT_VALUES], &engine->devices[0]));
    workers_stop(warmups.workers);
    workers_close(warmups.workers);
}

static Job copy_of(Graph *graph, LinearJob *copy) {
    *copy = (LinearJob)LINEAR_DEFAULTS(OP_COPY);
    copy->a = (Operand){.kind = OPERAND_STORED, .graph = graph};
    return job_of(linear_call(copy));
}

static Graph *small_wheel(Run *run) {
    Generator generator = {GENERATOR_WHEEL, .spokes = 4, .type = TYPE_BOOL};
    return graph_generate(run, &generator, FORMAT_SPARSE, false);
}

static void use(History *history, Run *run, const Job *job) {
    Outcome outcome;
    assert_true(history_execute(history, run, job, &outcome));
    outcome_free(&outcome);
}

static void each_warmup_doubles_the_uses_that_earn_a_plan(void **state) {
    SCOPED_GRAPH *graph = small_wheel(fixture_run(state));
    graph->stamp = 1;
    LinearJob copy;
    Job job = copy_of(graph, &copy);
    History *history = history_create();
    const int expected[] = {3, 6, 12, 24, 48, 96, 96};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        int uses = 0;
        for (; !usage_earns_plan(history_usage(history, &job)); uses++) {
            use(history, fixture_run(state), &job);
        }
        assert_int_equal(uses, expected[i]);
        history_note_warmup(history, graph);
    }
    history_destroy(history);
}

static void a_graph_in_use_outlasts_many_that_come_and_go(void **state) {
    enum { PASSING_GRAPHS = 30000, PERIOD = 100 };
    Run *run = fixture_run(state);
    SCOPED_GRAPH *graph = small_wheel(run);
    LinearJob copy;
    Job job = copy_of(graph, &copy);
    History *history = history_create();
    for (uint64_t i = 0; i < PASSING_GRAPHS; i++) {
        graph->stamp = i % PERIOD == 0 ? 1 : i + 1;
        use(history, run, &job);
    }
    graph->stamp = 1;
    Usage usage = history_usage(history, &job);
    assert_int_equal(usage.jobs, PASSING_GRAPHS / PERIOD);
    assert_true(usage_is_familiar(&usage, run->device));
    job.call.operation = &OP_EWISE;
    usage = history_usage(history, &job);
    assert_false(usage_is_familiar(&usage, run->device));
    graph->stamp = 2;
    assert_int_equal(history_usage(history, &job).jobs, 0);
    history_destroy(history);
}

static void uses_outlast_a_patch_and_a_plan_is_earned_anew(void **state) {
    Run *run = fixture_run(state);
    SCOPED_GRAPH *graph = small_wheel(run);
    graph->stamp = 1;
    LinearJob copy;
    Job job = copy_of(graph, &copy);
    History *history = history_create();
    for (int i = 0; i < 3; i++) {
        use(history, run, &job);
    }
    assert_true(usage_earns_plan(history_usage(history, &job)));
    SCOPED_GRAPH *patched = change_apply(run, graph, &(Change){.duplicates = DUPLICATES_LAST});
    patched->stamp = 2;
    job = copy_of(patched, &copy);
    Usage usage = history_usage(history, &job);
    assert_int_equal(usage.uses, 3);
    assert_true(usage_is_familiar(&usage, run->device));
    assert_false(usage_earns_plan(usage));
    history_destroy(history);
}

static void a_warmup_of_an_endless_job_ends(void **state) {
    Run *run = fixture_run(state);
    Generator generator = {GENERATOR_UNIFORM, .scale = 6, .edge_factor = 4, .type = TYPE_BOOL};
    SCOPED_GRAPH *graph = graph_generate(run, &generator, FORMAT_SPARSE, false);
    Request request;
    Job job = parse_job(&request, run->engine, (Graph *[]){graph, NULL},
                        "{'op':'pagerank','graph':'g','iterations':1000000000}");
    Warmups warmups = {.workers = workers_open(run->engine, 1, &run->error), .most_ms = 20};
    Placement placement = {.earns_prefetch = true};
    warmup_start(warmup_earned(&warmups, run->engine, &job, &placement, false), &request);
    for (int waits = 0; !warmups_are_over(&warmups); waits++) {
        assert_true(waits < 20000);
        usleep(1000);
    }
    workers_stop(warmups.workers);
    workers_close(warmups.workers);
}

static void a_warmup_of_a_program_looks_at_each_graph_once(void **state) {
    Run *run = fixture_run(state);
    Generator generator = {GENERATOR_UNIFORM, .scale = 6, .edge_factor = 4, .type = TYPE_BOOL};
    SCOPED_GRAPH *graph = graph_generate(run, &generator, FORMAT_SPARSE, false);
    CLEANUP(request_free) Request request;
    Job job = parse_job(&request, run->engine, (Graph *[]){graph, NULL},
                        "{'op':'program','steps':[{'repeat':1000,'steps':["
                        "{'each':'$g','in':['g','g','g'],'steps':["
                        "{'each':'$x','in':[1,2],'steps':["
                        "{'let':'$y','op':'spmv','a':'$g','x':'$x'}]}]}]}]}");
    run->is_warmup = true;
    Outcome outcome;
    assert_true(job_execute(run, &job, &outcome));
    const LoopAccount *loops = outcome.result.program.loops;
    assert_int_equal(loops[0].iterations, 1);
    assert_int_equal(loops[1].iterations, 3);
    assert_int_equal(loops[2].iterations, 3);
    outcome_free(&outcome);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(a_graph_that_keeps_being_used_moves_in_the_background),
        HOST_TEST(a_warmup_of_an_endless_job_ends),
        HOST_TEST(a_warmup_of_a_program_looks_at_each_graph_once),
        HOST_TEST(each_warmup_doubles_the_uses_that_earn_a_plan),
        HOST_TEST(uses_outlast_a_patch_and_a_plan_is_earned_anew),
        HOST_TEST(a_graph_in_use_outlasts_many_that_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
