/* A rank that fails, at whatever point, ends the job on all ranks and leaves nothing behind. */
#include "engine/job/result.h"
#include "engine/ops/ops.h"
#include "tests/unit/support/faults.h"

enum { RANKS = 3 };

typedef struct {
    Job job;
    Stream *streams[RANKS];
} TeamCase;

/* A directed graph, so that the host has to transpose it for the ranks. */
static Graph *make_graph(Engine *engine) {
    Run host;
    run_begin_on_host(&host, engine);
    Generator generator = {GENERATOR_KRONECKER, .scale = 4, .edge_factor = 6, .weighted = true,
                           .type = TYPE_FP32};
    SCOPED_GRAPH *graph = graph_generate(&host, &generator, FORMAT_SPARSE, false);
    assert_non_null(graph);
    SCOPED_MATRIX *upper =
        matrix_filter(&host, graph->matrix, &(Filter){.select.kind = SELECT_UPPER});
    Graph *directed = graph_create(&host, upper, graph->row_ids, graph->col_ids, true);
    run_end(&host);
    assert_succeeded(&host);
    return directed;
}

static bool attempt_job(Run *run, const void *context) {
    const TeamCase *test = context;
    for (int i = 0; i < RANKS; i++) {
        assert_int_equal(run->engine->devices[i].used, 0);
    }
    SCOPED_GRAPH *graph = make_graph(run->engine);
    Job job = test->job;
    job.a.kind = OPERAND_STORED;
    job.a.graph = graph;
    if (job.operation == OP_MXM) {
        job.b = job.mask = job.a;
    }
    run->streams = test->streams;
    run->stream_count = RANKS;
    faults_begin();
    Outcome outcome;
    bool done = job_execute(run, &job, &outcome);
    assert_true(!done || outcome.team.count == RANKS);
    outcome_free(&outcome);
    return done;
}

static Id SOURCES[] = {{.integer = 1}, {.integer = 3}};

/* The other form of a product is reduced by row, and that of a search has several sources. */
static Job small_job(Operation operation, bool is_other_form) {
    Job job = job_defaults(operation);
    if (operation == OP_SPMV) {
        job.a.transpose = true;
        job.b = (Operand){OPERAND_NUMBER, .number = scalar_int64(2)};
    }
    job.reduce = operation == OP_MXM && is_other_form ? REDUCE_ROWS : REDUCE_NONE;
    AlgorithmOptions *options = &job.algorithm;
    options->weighted = options->per_vertex = options->parents = true;
    options->iterations = options->max_depth = 1;
    options->k = 3;
    options->has_source = !is_other_form;
    options->source = SOURCES[0];
    options->has_sources = is_other_form;
    options->sources = (IdList){SOURCES, COUNT_OF(SOURCES)};
    return job;
}

static void each_allocation_fails_in_turn(void **state) {
    Fixture *fixture = *state;
    Engine *engine = fixture->engine;
    Stream others[RANKS];
    TeamCase test = {.streams = {&fixture->stream}};
    for (int i = 1; i < RANKS; i++) {
        Error error = {0};
        assert_true(engine_add_device(engine, cpu_backend(), i, 0, 1, &error));
        assert_true(stream_open(&others[i], &engine->devices[i], false, &error));
        test.streams[i] = &others[i];
    }
    const Operation operations[] = {OP_SPMV,      OP_MXM,    OP_MXM, OP_PAGERANK,
                                    OP_TRIANGLES, OP_KTRUSS, OP_BFS, OP_BFS};
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        test.job = small_job(operations[i], i > 0 && operations[i] == operations[i - 1]);
        fail_each_allocation(&fixture->run, OPERATION_NAMES[operations[i]], attempt_job, &test);
    }
    for (int i = 1; i < RANKS; i++) {
        stream_close(&others[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {RANK_TEST(each_allocation_fails_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
