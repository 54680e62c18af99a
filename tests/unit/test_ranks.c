/* A rank that fails, at whatever point, ends the job on all ranks and leaves nothing behind. */
#include "engine/cpu/driver.h"
#include "engine/graph/generate.h"
#include "engine/job/execute.h"
#include "engine/ops/ops.h"
#include "tests/unit/support/faults.h"
#include "tests/unit/support/jobs.h"

enum { RANKS = 3 };

typedef struct {
    const char *job;
    PanelLayout panels;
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
    Request request;
    Job job = parse_job(&request, run->engine, (Graph *[]){graph, NULL}, test->job);
    job.panels = test->panels;
    run->streams = test->streams;
    run->stream_count = RANKS;
    faults_begin();
    Outcome outcome;
    bool done = job_execute(run, &job, &outcome);
    assert_true(!done || outcome.team.count == RANKS);
    assert_true(!done || (outcome.streamed_bytes > 0) == test->panels.in_pairs);
    outcome_free(&outcome);
    request_free(&request);
    return done;
}

static const char *const JOBS[] = {
    "{'op': 'spmv', 'a': {'graph': 'g', 'transpose': true}, 'x': 2}",
    "{'op': 'mxm', 'a': 'g', 'b': 'g', 'mask': 'g'}",
    "{'op': 'mxm', 'a': 'g', 'b': 'g', 'mask': 'g', 'reduce': 'rows'}",
    "{'op': 'pagerank', 'graph': 'g', 'weighted': true, 'iterations': 1}",
    "{'op': 'triangles', 'graph': 'g', 'per_vertex': true}",
    "{'op': 'ktruss', 'graph': 'g', 'k': 3}",
    "{'op': 'bfs', 'graph': 'g', 'source': 1, 'max_depth': 1, 'parents': true}",
    "{'op': 'bfs', 'graph': 'g', 'sources': [1, 3], 'max_depth': 1, 'parents': true}",
    "{'op': 'sssp', 'graph': 'g', 'source': 1}",
    "{'op': 'components', 'graph': 'g'}",
};

static const char *const STREAMED_JOBS[] = {
    "{'op': 'mxm', 'a': 'g', 'b': 'g', 'mask': {'graph': 'g', 'structural': true}}",
    "{'op': 'triangles', 'graph': 'g'}",
};

static void each_allocation_fails_in_turn(void **state) {
    Fixture *fixture = *state;
    Engine *engine = fixture->engine;
    Stream others[RANKS];
    TeamCase test = {.streams = {&fixture->stream}};
    for (int i = 1; i < RANKS; i++) {
        Error error = {0};
        assert_true(engine_add_device(engine, cpu_driver(), i, 0, 1, &error));
        assert_true(stream_open(&others[i], &engine->devices[i], false, &error));
        test.streams[i] = &others[i];
    }
    for (size_t i = 0; i < COUNT_OF(JOBS); i++) {
        test.job = JOBS[i];
        fail_each_allocation(&fixture->run, JOBS[i], attempt_job, &test);
    }
    test.panels = (PanelLayout){.panel_bytes = 400, .in_pairs = true};
    for (size_t i = 0; i < COUNT_OF(STREAMED_JOBS); i++) {
        test.job = STREAMED_JOBS[i];
        fail_each_allocation(&fixture->run, test.job, attempt_job, &test);
    }
    for (int i = 1; i < RANKS; i++) {
        stream_close(&others[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {RANK_TEST(each_allocation_fails_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
