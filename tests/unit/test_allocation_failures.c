/* Whichever allocation fails, in an operation, a generator or a job, the result is a clean error
 * and no leak. Each attempt makes its inputs afresh, so that building a plan can fail too. */
#include <stdio.h>

#include "engine/graph/generate.h"
#include "engine/job/execute.h"
#include "tests/unit/support/faults.h"
#include "tests/unit/support/jobs.h"
#include "tests/unit/support/reference.h"

enum { SIZE = 14 };

typedef struct {
    Matrix *a;
    Matrix *b;
    Matrix *x;
    Buffer *map;
} Inputs;

/* Returns a matrix, so that all operations have one shape. */
typedef Matrix *Step(Run *run, const Inputs *inputs);

static Matrix *convert(Run *run, const Inputs *in) {
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, in->a);
    SCOPED_MATRIX *dense = matrix_as_dense(run, sparse);
    return matrix_cast(run, dense, TYPE_FP32);
}

static Matrix *rearrange(Run *run, const Inputs *in) {
    SCOPED_MATRIX *transposed = matrix_transpose(run, in->a);
    Relabel spread = {MAX_DIMENSION, MAX_DIMENSION, in->map, in->map};
    SCOPED_MATRIX *hypersparse = matrix_relabel(run, transposed, &spread);
    return matrix_transpose(run, hypersparse);
}

static Matrix *filter(Run *run, const Inputs *in) {
    SCOPED_MATRIX *lower = matrix_select(run, in->a, (Select){.kind = SELECT_LOWER});
    Select positive = {SELECT_VALUE, COMPARE_GT, scalar_int64(0)};
    SCOPED_MATRIX *selected = matrix_select(run, lower, positive);
    SCOPED_MATRIX *masked = matrix_mask(run, selected, (Mask){in->b, true});
    return matrix_top_per_row(run, masked, 1, false);
}

static Matrix *combine(Run *run, const Inputs *in) {
    SCOPED_MATRIX *sum = matrix_ewise(run, in->a, in->b, MULTIPLY_PLUS, true, TYPE_INT64);
    Scalar total;
    return matrix_reduce(run, sum, MONOID_MAX, &total) ? matrix_row_lengths(run, sum) : NULL;
}

static Matrix *multiply(Run *run, const Inputs *in) {
    const Mask masks[] = {{NULL, false}, {in->b, false}, {in->b, true}};
    Matrix *product = NULL;
    for (size_t i = 0; i < COUNT_OF(masks) * 3; i++) {
        MxmOptions options = {semiring_of(MONOID_MIN, MULTIPLY_PLUS), TYPE_INT32, masks[i / 3],
                              .reduce = i % 3};
        if (!matrix_replace(&product, matrix_mxm(run, in->a, in->b, &options))) {
            break;
        }
    }
    return product;
}

static Matrix *multiply_vector(Run *run, const Inputs *in) {
    SpmvOptions options = {semiring_of(MONOID_PLUS, MULTIPLY_TIMES), TYPE_FP64,
                           .mask = {in->x, true}};
    SCOPED_MATRIX *y = matrix_spmv(run, in->a, in->x, &options);
    return y ? matrix_reduce_rows(run, in->a, MONOID_PLUS) : NULL;
}

static Matrix *count_triangles(Run *run, const Inputs *in) {
    uint64_t total = 0;
    Matrix *by_vertex = NULL;
    return matrix_count_triangles(run, in->b, &total, &by_vertex) ? by_vertex : NULL;
}

typedef struct {
    Step *step;
    Format format;
    bool shared;
} OperationCase;

static bool attempt_operation(Run *run, const void *context) {
    const OperationCase *test = context;
    Random random = {1};
    Layout layout = {.format = test->format};
    uint32_t map[SIZE];
    for (uint32_t i = 0; i < SIZE; i++) {
        map[i] = (SIZE - i) * 1000;
    }
    SCOPED_SAMPLE a = sample_in(run, &random, layout, TYPE_INT32, SIZE, SIZE, 40);
    SCOPED_SAMPLE b = sample_symmetric(run, &random, layout, TYPE_INT32, SIZE, 40);
    SCOPED_SAMPLE x = sample_in(run, &random, layout, TYPE_INT32, 1, SIZE, 60);
    SCOPED_BUFFER *buffer = buffer_from_host(run, map, SIZE, sizeof *map);
    assert_true(!test->shared || (matrix_share(run, a.matrix) && matrix_share(run, b.matrix)));
    faults_begin();
    SCOPED_MATRIX *result = test->step(run, &(Inputs){a.matrix, b.matrix, x.matrix, buffer});
    return result && matrix_share(run, result);
}

static void operations(void **state) {
    Step *const steps[] = {convert,  rearrange,       filter,         combine,
                           multiply, multiply_vector, count_triangles};
    for (size_t step = 0; step < COUNT_OF(steps); step++) {
        for (int variant = 0; variant < 2 * FORMAT_COUNT; variant++) {
            OperationCase test = {steps[step], (Format)(variant / 2), variant % 2};
            char name[64];
            (void)snprintf(name, sizeof name, "step %zu on a %s %s matrix", step,
                           test.shared ? "shared" : "private", FORMAT_NAMES[test.format]);
            fail_each_allocation(fixture_run(state), name, attempt_operation, &test);
        }
    }
}

static bool attempt_generator(Run *run, const void *context) {
    const Generator *generator = context;
    faults_begin();
    SCOPED_GRAPH *graph = graph_generate(run, generator, (Format)(generator->kind % 3), true);
    return graph != NULL;
}

static void generators(void **state) {
    for (GeneratorKind kind = 0; kind < GENERATOR_COUNT; kind++) {
        Generator generator = {kind, .spokes = 5, .width = 3, .scale = 4, .edge_factor = 3};
        generator.weighted = kind % 2;
        generator.type = TYPE_AUTO;
        fail_each_allocation(fixture_run(state), GENERATOR_NAMES[kind], attempt_generator,
                             &generator);
    }
}

/* An operand of kind OPERAND_STORED stands for the graph; `mask` for a smaller one. */
typedef struct {
    const char *job; /* On "g", and perhaps the smaller "h". */
    int scale;
    bool directed;
    PanelLayout panels;
} JobCase;

static Graph *make_graph(Run *host, int scale, bool directed) {
    Generator generator = {GENERATOR_KRONECKER, .scale = scale, .edge_factor = 6, .weighted = true,
                           .type = TYPE_FP32};
    SCOPED_GRAPH *graph = graph_generate(host, &generator, FORMAT_SPARSE, false);
    assert_non_null(graph);
    if (!directed) {
        return graph_retain(graph);
    }
    SCOPED_MATRIX *upper =
        matrix_filter(host, graph->matrix, &(Filter){.select.kind = SELECT_UPPER});
    return graph_create(host, upper, graph->row_ids, graph->col_ids, true);
}

static bool attempt_job(Run *run, const void *context) {
    const JobCase *test = context;
    Run host;
    run_begin_on_host(&host, run->engine);
    SCOPED_GRAPH *graph = make_graph(&host, test->scale, test->directed);
    SCOPED_GRAPH *smaller = make_graph(&host, test->scale - 1, false);
    run_end(&host);
    assert_succeeded(&host);
    Request request;
    Job job = parse_job(&request, run->engine, (Graph *[]){graph, smaller, NULL}, test->job);
    job.panels = test->panels;
    faults_begin();
    Outcome outcome;
    bool done = job_execute(run, &job, &outcome);
    assert_true(!done || (outcome.streamed_bytes > 0) == (job.panels.panel_bytes > 0));
    outcome_free(&outcome);
    request_free(&request);
    return done;
}

static void check_job(void **state, const char *job, int scale) {
    for (int directed = 0; directed < 2; directed++) {
        JobCase test = {job, scale, directed, {0}};
        fail_each_allocation(fixture_run(state), job, attempt_job, &test);
    }
}

static void check_jobs(void **state, const char *const *jobs, int scale) {
    for (; *jobs; jobs++) {
        check_job(state, *jobs, scale);
    }
}

#define CHOSEN "'top': 3, 'top_per_row': 2, 'vertices': [3, 1, 9, 2], 'store': 's'"
#define SOME_VALUES "'ids': [3, 1, 9, 2], 'values': [0.5, 0.5, 0.5, 0.5]"

static void matrix_jobs(void **state) {
    const char *const jobs[] = {
        "{'op': 'mxm', 'a': 'g', 'b': 'g', 'top': 3, 'store': 's'}",
        "{'op': 'mxm', 'a': 'g', 'b': 'g', 'mask': 'h', " CHOSEN "}",
        "{'op': 'mxm', 'a': 'g', 'b': 'g', 'mask': 'g', 'vertices': [3, 1], 'keep': false}",
        "{'op': 'mxm', 'a': 'g', 'b': 'g', 'mask': 'h', 'vertices': [3, 1], 'keep': false}",
        ("{'op': 'spmv', 'a': 'g', 'x': 2, 'mask': {" SOME_VALUES "}, 'vertices': [3, 1], "
         "'keep': false}"),
        "{'op': 'ewise', 'a': 'g', 'b': {'graph': 'g', 'transpose': true}, 'mask': 'h', " CHOSEN
        "}",
        "{'op': 'copy', 'a': 'g', 'mask': 'h', 'type': 'int64', " CHOSEN "}",
        NULL,
    };
    check_jobs(state, jobs, 5);
}

#define SUMMED "'a': 'g', 'b': 'g', 'mask': {'graph': 'g', 'structural': true}, 'reduce': 'scalar'"

/* Large enough that the mask is walked both ways, and that the worker threads allocate. */
static void summed_products(void **state) {
    check_job(state, "{'op': 'mxm', 'semiring': 'plus_minus', " SUMMED "}", 9);
    check_job(state, "{'op': 'mxm', 'semiring': 'plus_pair', " SUMMED "}", 9);
}

/* In a few panels, of which the first is kept. */
static void streamed_jobs(void **state) {
    const PanelLayout rows = {.panel_bytes = 400, .kept_bytes = 400};
    const PanelLayout pairs = {.panel_bytes = 800, .kept_bytes = 800, .in_pairs = true};
    const JobCase cases[] = {
        {"{'op': 'spmv', 'a': 'g', 'x': 2, 'mask': {" SOME_VALUES "}}", 5, true, rows},
        {"{'op': 'pagerank', 'graph': 'g', 'iterations': 2}", 5, true, rows},
        {"{'op': 'pagerank', 'graph': 'g', 'iterations': 1, 'sources': [3]}", 5, false, rows},
        {"{'op': 'bfs', 'graph': 'g', 'source': 3, 'parents': true}", 5, false, rows},
        {"{'op': 'components', 'graph': 'g'}", 5, true, rows},
        {"{'op': 'triangles', 'graph': 'g'}", 5, true, pairs},
        {"{'op': 'mxm', 'a': 'g', 'b': 'g', 'mask': 'h', 'top': 3, 'store': 's'}", 4, false, pairs},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fail_each_allocation(fixture_run(state), cases[i].job, attempt_job, &cases[i]);
    }
}

static void vector_jobs(void **state) {
    check_job(state, "{'op': 'spmv', 'a': 'g', 'x': 2, 'mask': {" SOME_VALUES "}, 'store': 's'}",
              5);
    check_job(state,
              "{'op': 'spmv', 'a': 'g', 'x': {'ids': [3], 'values': [0.5]}, 'store': 's', "
              "'mask': {" SOME_VALUES ", 'complement': true}}",
              8);
}

static void algorithms_by_default(void **state) {
    const char *const jobs[] = {
        "{'op': 'triangles', 'graph': 'g'}",
        "{'op': 'clustering', 'graph': 'g', 'store': 's'}",
        "{'op': 'ktruss', 'graph': 'g', 'k': 4, 'store': 's'}",
        "{'op': 'jaccard', 'graph': 'g', 'store': 's'}",
        "{'op': 'core', 'graph': 'g', 'store': 's'}",
        "{'op': 'pagerank', 'graph': 'g', 'iterations': 3, 'store': 's'}",
        "{'op': 'bfs', 'graph': 'g', 'source': 3, 'store': 's'}",
        "{'op': 'sssp', 'graph': 'g', 'source': 3, 'store': 's'}",
        "{'op': 'distance', 'graph': 'g', 'pairs': [[3, 1], [9, 2]], 'store': 's'}",
        "{'op': 'paths', 'graph': 'g', 'source': 3, 'target': 9, 'max_count': 5, 'store': 's'}",
        "{'op': 'cycles', 'graph': 'g', 'max_length': 3, 'max_count': 5}",
        "{'op': 'topological', 'graph': {'graph': 'g', 'select': 'upper'}}",
        "{'op': 'spanning_forest', 'graph': 'g', 'store': 's'}",
        "{'op': 'random_walks', 'graph': 'g', 'length': 3, 'weighted': true, 'store': 's'}",
        "{'op': 'sample', 'graph': 'g', 'sources': [3], 'fanout': [2, -1]}",
        "{'op': 'components', 'graph': 'g', 'store': 's'}",
        "{'op': 'label_propagation', 'graph': 'g', 'store': 's'}",
        "{'op': 'leiden', 'graph': 'g', 'weighted': true, 'sizes': true, 'store': 's'}",
        "{'op': 'modularity', 'graph': 'g', 'labels': 1.5}",
        "{'op': 'layout', 'graph': 'g', 'iterations': 2, 'store': 's'}",
        "{'op': 'subgraph', 'graph': 'g', 'source': 3, 'store': 's'}",
        "{'op': 'degree', 'graph': 'g', 'weighted': true, 'store': 's'}",
        "{'op': 'betweenness', 'graph': 'g', 'store': 's'}",
        NULL,
    };
    check_jobs(state, jobs, 5);
}

static void algorithms_with_options(void **state) {
    const char *const jobs[] = {
        "{'op': 'triangles', 'graph': 'g', 'per_vertex': true}",
        "{'op': 'clustering', 'graph': 'g', 'directed': true}",
        "{'op': 'jaccard', 'graph': 'g', 'pairs': [[3, 1], [9, 2]]}",
        "{'op': 'jaccard', 'graph': 'g', 'source': 3}",
        ("{'op': 'pagerank', 'graph': 'g', 'weighted': true, 'max_iterations': 3, "
         "'personalization': {" SOME_VALUES "}}"),
        "{'op': 'bfs', 'graph': 'g', 'sources': [3, 1, 9, 2], 'parents': true}",
        "{'op': 'sssp', 'graph': 'g', 'source': 3, 'target': 9, 'parents': true}",
        ("{'op': 'distance', 'graph': 'g', 'source': 3, 'target': 9, 'weighted': true, "
         "'direction': 'both'}"),
        ("{'op': 'sample', 'graph': 'g', 'sources': [3], 'fanout': [2, 2], 'weighted': true, "
         "'direction': 'both'}"),
        "{'op': 'components', 'graph': 'g', 'strong': true}",
        "{'op': 'betweenness', 'graph': 'g', 'directed': true, 'samples': 3}",
        "{'op': 'core', 'graph': {'graph': 'g', 'select': {'gt': 0.5}, 'transpose': true}}",
        NULL,
    };
    check_jobs(state, jobs, 5);
}

static void centrality_and_similarity(void **state) {
    const char *const jobs[] = {
        "{'op': 'eigenvector', 'graph': 'g', 'max_iterations': 1}",
        "{'op': 'katz', 'graph': 'g', 'beta': 2, 'max_iterations': 1}",
        "{'op': 'hits', 'graph': 'g', 'weighted': true, 'max_iterations': 1}",
        "{'op': 'pagerank', 'graph': 'g', 'sources': [3, 9], 'iterations': 1, 'keep_per_row': 2}",
        "{'op': 'pagerank', 'graph': 'g', 'sources': [3, 9], 'epsilon': 0.05, 'damping': 0.3}",
        "{'op': 'similarity', 'graph': 'g', 'sources': [3, 9], 'unlinked': true}",
        "{'op': 'similarity', 'graph': 'g', 'metric': 'adamic_adar', 'pairs': [[3, 1], [9, 2]]}",
        "{'op': 'similarity', 'graph': 'g', 'metric': 'cosine', 'weighted': true}",
        "{'op': 'closeness', 'graph': 'g'}",
        "{'op': 'betweenness', 'graph': {'graph': 'g', 'select': {'ge': 0.9}}}", /* Mostly trees. */
        "{'op': 'closeness', 'graph': 'g', 'weighted': true, 'samples': 2}",
        "{'op': 'betweenness', 'graph': 'g', 'weighted': true, 'edges': true, 'samples': 2}",
        NULL,
    };
    check_jobs(state, jobs, 5);
}

/* Large enough that the search's table and heaps grow. */
static void growing_search(void **state) {
    check_job(state, "{'op': 'distance', 'graph': 'g', 'source': 3, 'target': 9, 'weighted': true}",
              9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(operations),
        RANK_TEST(operations),
        HOST_TEST(generators),
        RANK_TEST(generators),
        HOST_TEST(matrix_jobs),
        RANK_TEST(matrix_jobs),
        HOST_TEST(summed_products),
        RANK_TEST(summed_products),
        HOST_TEST(vector_jobs),
        RANK_TEST(vector_jobs),
        RANK_TEST(streamed_jobs),
        HOST_TEST(algorithms_by_default),
        RANK_TEST(algorithms_by_default),
        HOST_TEST(algorithms_with_options),
        RANK_TEST(algorithms_with_options),
        HOST_TEST(centrality_and_similarity),
        HOST_TEST(growing_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
