/* What moves to a device, what stays there and what is evicted, shown on a CPU rank. */
#include <sched.h>

#include "engine/cpu/driver.h"
#include "engine/graph/generate.h"
#include "engine/job/execute.h"
#include "engine/linear/linear.h"
#include "engine/ops/ops.h"
#include "tests/unit/support/reference.h"

enum { BLOCK = 1000, RACERS = 4 };

/* A shared buffer of BLOCK bytes, all `fill`, made on the run's device or else on the host. */
static Buffer *shared_block(Run *run, bool on_host, int fill) {
    Run maker;
    run_begin(&maker, on_host ? &run->engine->host_stream : run->stream);
    Buffer *buffer = buffer_create(&maker, BLOCK, 1);
    assert_non_null(buffer);
    memset(buffer_data(buffer), fill, BLOCK);
    assert_true(buffer_share(&maker, buffer));
    run_end(&maker);
    return buffer;
}

/* Reads the buffer in a run of its own, and returns whether that had to prefetch it. */
static bool read_block(Run *run, Buffer *buffer, int fill) {
    const uint8_t *data = buffer_read(run, buffer);
    assert_succeeded(run);
    assert_int_equal(data[0], fill);
    assert_int_equal(data[BLOCK - 1], fill);
    bool prefetched = buffer_was_prefetched(run, buffer);
    run_restart(run);
    return prefetched;
}

static Graph *weighted_graph(Engine *engine, uint64_t seed) {
    Generator generator = {GENERATOR_UNIFORM, .scale = 8,       .edge_factor = 8,
                           .seed = seed,      .weighted = true, .type = TYPE_FP64};
    Run host;
    run_begin_on_host(&host, engine);
    Graph *graph = graph_generate(&host, &generator, FORMAT_SPARSE, false);
    run_end(&host);
    assert_non_null(graph);
    return graph;
}

static void a_repeated_read_prefetches_nothing(void **state) {
    Run *run = fixture_run(state);
    SCOPED_BUFFER *buffer = shared_block(run, true, 7);
    assert_false(buffer_is_resident(buffer, run->device));
    assert_true(read_block(run, buffer, 7));
    assert_false(read_block(run, buffer, 7));
    assert_int_equal(run->device->prefetched_bytes, BLOCK);
    assert_int_equal(run->device->used, BLOCK);
}

static int count_prefetches(Run *run, LinearJob *product) {
    Job job = job_of(linear_call(product));
    Outcome outcome;
    job_execute(run, &job, &outcome);
    assert_succeeded(run);
    int count = outcome.prefetch_count;
    outcome_free(&outcome);
    run_restart(run);
    return count;
}

static void a_pattern_read_never_moves_values(void **state) {
    Run *run = fixture_run(state);
    SCOPED_GRAPH *graph = weighted_graph(run->engine, 1);
    const Buffer *values = graph->matrix->components[COMPONENT_VALUES];
    LinearJob job = LINEAR_DEFAULTS(OP_MXM);
    job.a = job.b = job.mask = (Operand){OPERAND_STORED, graph, .structural = true};
    job.semiring.multiply.name = MULTIPLY_PAIR;
    assert_int_equal(count_prefetches(run, &job), 2);
    assert_int_equal(count_prefetches(run, &job), 0);
    job.a.select.kind = job.mask.select.kind = SELECT_LOWER;
    job.b.select.kind = SELECT_UPPER;
    assert_int_equal(count_prefetches(run, &job), 0);
    assert_false(buffer_is_resident(values, run->device));

    job.semiring.multiply.name = MULTIPLY_TIMES;
    assert_int_equal(count_prefetches(run, &job), 1);
    assert_true(buffer_is_resident(values, run->device));
}

static void the_least_recently_used_is_evicted(void **state) {
    Run *run = fixture_run(state);
    run->device->budget = 2 * BLOCK;
    SCOPED_BUFFER *first = shared_block(run, true, 1);
    SCOPED_BUFFER *second = shared_block(run, true, 2);
    SCOPED_BUFFER *third = shared_block(run, true, 3);
    read_block(run, first, 1);
    read_block(run, second, 2);
    read_block(run, first, 1);
    read_block(run, third, 3);
    assert_true(buffer_is_resident(first, run->device));
    assert_false(buffer_is_resident(second, run->device));
    assert_int_equal(run->device->evictions, 1);
    assert_true(read_block(run, second, 2));
}

static void what_a_run_is_reading_stays(void **state) {
    Run *run = fixture_run(state);
    run->device->budget = BLOCK;
    SCOPED_BUFFER *first = shared_block(run, true, 1);
    SCOPED_BUFFER *second = shared_block(run, true, 2);
    assert_non_null(buffer_read(run, first));
    assert_null(buffer_read(run, second));
    assert_failed_with(run, STATUS_NO_MEMORY, "--gpu-memory");
    run_restart(run);
    assert_true(read_block(run, second, 2));
}

static void a_loop_of_scopes_reads_more_than_fits(void **state) {
    Run *run = fixture_run(state);
    run->device->budget = 2 * BLOCK;
    SCOPED_BUFFER *outer = shared_block(run, true, 9);
    Buffer *panels[] = {shared_block(run, true, 0), shared_block(run, true, 1),
                        shared_block(run, true, 2)};
    assert_non_null(buffer_read(run, outer));
    for (size_t i = 0; i < COUNT_OF(panels); i++) {
        SCOPED_PINS(run);
        assert_non_null(buffer_read(run, outer)); /* Its pin is not the scope's to drop. */
        const uint8_t *data = buffer_read(run, panels[i]);
        assert_succeeded(run);
        assert_int_equal(data[BLOCK - 1], i);
    }
    assert_int_equal(run->device->evictions, COUNT_OF(panels) - 1);
    assert_true(buffer_is_resident(outer, run->device));
    for (size_t i = 0; i < COUNT_OF(panels); i++) {
        assert_true(buffer_was_prefetched(run, panels[i]));
        buffer_release(panels[i]);
    }
}

static const Run *watched_run;
static int waits_while_pinned;

static bool note_wait(Device *device, Stream *stream, StreamRole role, Error *error) {
    waits_while_pinned += watched_run->pins != NULL;
    return cpu_driver()->wait(device, stream, role, error);
}

static void a_scope_waits_for_queued_work_before_it_unpins(void **state) {
    Run *run = fixture_run(state);
    SCOPED_BUFFER *buffer = shared_block(run, true, 1);
    Driver watching = *cpu_driver();
    watching.wait = note_wait;
    watched_run = run;
    {
        SCOPED_PINS(run);
        assert_non_null(buffer_read(run, buffer));
        run->device->driver = &watching;
    }
    run->device->driver = cpu_driver();
    assert_int_equal(waits_while_pinned, 1);
    assert_null(run->pins);
}

static void the_source_of_a_transpose_can_be_evicted(void **state) {
    Run *run = fixture_run(state);
    SCOPED_GRAPH *graph = weighted_graph(run->engine, 1);
    const Buffer *values = graph->matrix->components[COMPONENT_VALUES];
    graph->matrix->symmetric = false; /* Or it would be its own transpose. */
    SCOPED_MATRIX *transpose = matrix_transpose(run, graph->matrix);
    View view;
    assert_true(matrix_view(run, transpose, READ_ENTRIES, &view));
    assert_true(buffer_is_resident(values, run->device));
    run->device->budget = run->device->used;
    SCOPED_BUFFER *scratch = buffer_create(run, matrix_bytes(graph->matrix), 1);
    assert_succeeded(run);
    assert_false(buffer_is_resident(values, run->device));
}

static void a_held_buffer_stays_until_it_is_let_go(void **state) {
    Run *run = fixture_run(state);
    run->device->budget = 2 * BLOCK;
    SCOPED_BUFFER *held = shared_block(run, true, 1);
    SCOPED_BUFFER *second = shared_block(run, true, 2);
    SCOPED_BUFFER *third = shared_block(run, true, 3);
    read_block(run, held, 1);
    buffer_hold(run, held, true);
    read_block(run, second, 2);
    read_block(run, third, 3);
    assert_true(buffer_is_held(held, run->device) && buffer_is_resident(held, run->device));
    buffer_hold(run, held, false);
    read_block(run, second, 2);
    assert_false(buffer_is_resident(held, run->device));
}

static void a_result_is_saved_before_it_is_evicted(void **state) {
    Run *run = fixture_run(state);
    run->device->budget = BLOCK;
    SCOPED_BUFFER *result = shared_block(run, false, 9);
    SCOPED_BUFFER *other = shared_block(run, true, 2);
    assert_null(buffer_host_data(result));
    read_block(run, other, 2);
    assert_false(buffer_is_resident(result, run->device));
    assert_true(read_block(run, result, 9));
}

static void a_result_that_cannot_be_saved_is_kept(void **state) {
    Run *run = fixture_run(state);
    Device *host = &run->engine->host;
    run->device->budget = BLOCK;
    SCOPED_BUFFER *result = shared_block(run, false, 9);
    SCOPED_BUFFER *other = shared_block(run, true, 2);
    host->budget = host->used + BLOCK / 2;
    assert_null(buffer_read(run, other));
    assert_failed_with(run, STATUS_NO_MEMORY, "--host-memory");
    assert_false(read_block(run, result, 9));
}

typedef struct {
    Device *device;
    void *context;
    int index;
    Error error;
} Racer;

static void race(Device *device, void *(*work)(void *), void *context) {
    pthread_t threads[RACERS];
    Racer racers[RACERS];
    for (int i = 0; i < RACERS; i++) {
        racers[i] = (Racer){device, context, i, {0}};
        assert_int_equal(pthread_create(&threads[i], NULL, work, &racers[i]), 0);
    }
    for (int i = 0; i < RACERS; i++) {
        pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < RACERS; i++) {
        assert_string_equal(racers[i].error.message, "");
    }
}

typedef struct {
    Matrix *matrix;
    int arrived;
    int builds;
} Contest;

/* Does not finish until every racer has come to ask for it. */
static bool build_slowly(Run *run, Matrix *source, const void *argument, Derived *derived) {
    Contest *contest = *(Contest *const *)argument;
    __atomic_add_fetch(&contest->builds, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&contest->arrived, __ATOMIC_RELAXED) < RACERS) {
        sched_yield();
    }
    derived->matrix = run->device->backend->transpose(run, source);
    return derived->matrix != NULL;
}

static void *ask_for_plan(void *argument) {
    Racer *racer = argument;
    Contest *contest = racer->context;
    Stream stream = {.device = racer->device};
    Run run;
    run_begin(&run, &stream);
    __atomic_add_fetch(&contest->arrived, 1, __ATOMIC_RELAXED);
    derive(&run, contest->matrix, (DerivedKey){.name = "contested"}, build_slowly, &contest);
    run_end(&run);
    racer->error = run.error;
    return NULL;
}

static void racing_runs_build_a_plan_once(void **state) {
    Run *run = fixture_run(state);
    SCOPED_GRAPH *graph = weighted_graph(run->engine, 1);
    Contest contest = {.matrix = graph->matrix};
    race(run->device, ask_for_plan, &contest);
    assert_int_equal(contest.builds, 1);
    assert_int_equal(run->device->prefetched_bytes, matrix_bytes(graph->matrix));
}

enum { GRAPHS = 24, ROUNDS = 150 };

typedef struct {
    Graph *graphs[GRAPHS];
    double sums[GRAPHS];
} Products;

/* It derives a selection, a transpose and a cast. */
static double sum_of_product(Run *run, Graph *graph) {
    LinearJob job = LINEAR_DEFAULTS(OP_SPMV);
    job.a = (Operand){OPERAND_STORED, graph, .select.kind = SELECT_LOWER, .transpose = true};
    job.b = (Operand){OPERAND_NUMBER, .number = scalar_int64(3)};
    job.type.type = TYPE_FP32;
    job.reduce = REDUCE_SCALAR;
    Job whole = job_of(linear_call(&job));
    whole.is_reused = true;
    Outcome outcome;
    double sum =
        job_execute(run, &whole, &outcome) ? scalar_to_double(result_number(&outcome.result)) : -1;
    outcome_free(&outcome);
    return sum;
}

static void *run_random_jobs(void *argument) {
    Racer *racer = argument;
    Products *products = racer->context;
    Random random = {(uint64_t)racer->index};
    Stream stream = {.device = racer->device};
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t chosen = random_below(&random, GRAPHS);
        Run run;
        run_begin(&run, &stream);
        if (sum_of_product(&run, products->graphs[chosen]) != products->sums[chosen]) {
            fail(&racer->error, STATUS_INTERNAL, "wrong answer: %s", run.error.message);
        }
        run_end(&run);
    }
    return NULL;
}

static void racing_jobs_stay_within_the_budget(void **state) {
    Run *run = fixture_run(state);
    Products products;
    for (int i = 0; i < GRAPHS; i++) {
        products.graphs[i] = weighted_graph(run->engine, (uint64_t)i);
        Run host;
        run_begin_on_host(&host, run->engine);
        products.sums[i] = sum_of_product(&host, products.graphs[i]);
        run_end(&host);
    }
    run->device->budget = 4 * RACERS * matrix_bytes(products.graphs[0]->matrix);
    race(run->device, run_random_jobs, &products);
    for (int i = 0; i < GRAPHS; i++) {
        graph_release(products.graphs[i]);
    }
    assert_true(run->device->evictions > 0);
    assert_true(run->device->peak <= run->device->budget);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RANK_TEST(a_repeated_read_prefetches_nothing),
        RANK_TEST(a_pattern_read_never_moves_values),
        RANK_TEST(the_least_recently_used_is_evicted),
        RANK_TEST(what_a_run_is_reading_stays),
        RANK_TEST(a_loop_of_scopes_reads_more_than_fits),
        RANK_TEST(a_scope_waits_for_queued_work_before_it_unpins),
        RANK_TEST(the_source_of_a_transpose_can_be_evicted),
        RANK_TEST(a_held_buffer_stays_until_it_is_let_go),
        RANK_TEST(a_result_is_saved_before_it_is_evicted),
        RANK_TEST(a_result_that_cannot_be_saved_is_kept),
        RANK_TEST(racing_runs_build_a_plan_once),
        RANK_TEST(racing_jobs_stay_within_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
