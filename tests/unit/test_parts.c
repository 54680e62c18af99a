/* Jobs on distributed graphs give what they give on whole ones. Threads stand for the processes. */
#include <math.h>

#include "engine/cpu/driver.h"
#include "engine/graph/distributed.h"
#include "engine/graph/generate.h"
#include "engine/job/execute.h"
#include "engine/ops/ops.h"
#include "tests/unit/support/faults.h"
#include "tests/unit/support/jobs.h"

enum { RANKS = 3, VERTICES = 64, SHIFT = 5 };

/* Jobs know them as g, h, i, j and k. */
enum { UNDIRECTED, DIRECTED, SHIFTED, SMALL, FEATURES, GRAPH_COUNT, DISTRIBUTED_COUNT = SMALL };

/* No two are cut alike, and some parts have no rows. */
static const RowCuts CUTS[DISTRIBUTED_COUNT] = {
    [UNDIRECTED] = {RANKS, {0, 20, 41, VERTICES}},
    [DIRECTED] = {RANKS, {0, 0, 9, VERTICES}},
    [SHIFTED] = {RANKS, {0, 33, VERTICES, VERTICES}},
};

/* Symmetric, with whole weights. */
static Matrix *draw(Run *host, uint64_t seed) {
    Generator generator = {GENERATOR_KRONECKER, .scale = 6,       .edge_factor = 4, .seed = seed,
                           .self_loops = true,  .weighted = true, .type = TYPE_FP64};
    SCOPED_GRAPH *graph = graph_generate(host, &generator, FORMAT_SPARSE, false);
    assert_succeeded(host);
    SCOPED_MATRIX *scale = matrix_with_iso(host, graph->matrix, scalar_fp64(200));
    SCOPED_MATRIX *scaled =
        matrix_ewise(host, graph->matrix, scale, MULTIPLY_TIMES, false, TYPE_FP64);
    return matrix_cast(host, scaled, TYPE_INT32);
}

/* The upper triangle of one graph and the lower of another. */
static Matrix *draw_directed(Run *host, uint64_t seed) {
    SCOPED_MATRIX *one = draw(host, seed);
    SCOPED_MATRIX *other = draw(host, seed + 1);
    SCOPED_MATRIX *upper = matrix_filter(host, one, &(Filter){.select.kind = SELECT_UPPER});
    SCOPED_MATRIX *lower = matrix_filter(host, other, &(Filter){.select.kind = SELECT_LOWER});
    return matrix_ewise(host, upper, lower, MULTIPLY_FIRST, true, TYPE_INT32);
}

static Matrix *make_features(Run *host, uint32_t width) {
    SCOPED_MATRIX *slots = matrix_constant(host, VERTICES, width, scalar_int64(1));
    SCOPED_BUFFER *values = buffer_create(host, slots->entries, sizeof(double));
    for (uint64_t slot = 0; slot < slots->entries; slot++) {
        ((double *)buffer_data(values))[slot] = (double)(scramble(slot) % 100);
    }
    return matrix_with_values(host, slots, TYPE_FP64, values);
}

static void make_graphs(Engine *engine, Graph **graphs) {
    Run host;
    run_begin_on_host(&host, engine);
    SCOPED_IDS *ids = ids_range(&host, 0, VERTICES, false);
    SCOPED_IDS *shifted = ids_range(&host, SHIFT, VERTICES, false);
    SCOPED_IDS *columns = ids_range(&host, 0, 3, false);
    SCOPED_MATRIX *undirected = draw(&host, 1);
    graphs[UNDIRECTED] = graph_create(&host, undirected, ids, ids, false);
    for (int i = DIRECTED; i <= SMALL; i++) {
        SCOPED_MATRIX *matrix = draw_directed(&host, 2 * (uint64_t)i);
        if (i == SHIFTED) { /* Some weights are below zero. */
            SCOPED_MATRIX *offset = matrix_with_iso(&host, matrix, scalar_int64(60));
            matrix_replace(&matrix,
                           matrix_ewise(&host, matrix, offset, MULTIPLY_MINUS, false, TYPE_INT32));
        }
        Ids *own = i == SHIFTED ? shifted : ids;
        graphs[i] = graph_create(&host, matrix, own, own, true);
    }
    SCOPED_MATRIX *features = make_features(&host, columns->count);
    graphs[FEATURES] = graph_create(&host, features, ids, columns, true);
    run_end(&host);
    assert_succeeded(&host);
}

typedef struct {
    Fixture *fixture;
    Stream others[RANKS];
    Stream *streams[RANKS];
    Graph *whole[GRAPH_COUNT + 1];
    Graph *held[RANKS][GRAPH_COUNT + 1];
    Job jobs[RANKS];
    Outcome outcomes[RANKS];
} Cluster;

static bool run_on_all(Cluster *cluster, RankWork *work) {
    Run *run = &cluster->fixture->run;
    TeamReport report;
    run->streams = cluster->streams;
    run->stream_count = RANKS;
    return team_run(run, work, cluster, &report);
}

static void scatter(Run *run, void *context) {
    Cluster *cluster = context;
    for (int i = 0; i < GRAPH_COUNT; i++) {
        Graph *whole = cluster->whole[i];
        Graph **held = &cluster->held[run->comm->rank][i];
        if (i >= DISTRIBUTED_COUNT) {
            *held = graph_retain(whole);
            continue;
        }
        SCOPED_MATRIX *own = run_leads(run) ? matrix_retain(whole->matrix)
                                            : matrix_empty(run, TYPE_INT32, VERTICES, VERTICES);
        SCOPED_MATRIX *rows = matrix_deal_rows(run, own, &CUTS[i]);
        SCOPED_GRAPH *part = graph_wrap(run, rows, whole->row_ids, whole->col_ids);
        bool symmetric = false;
        if (!part || !parts_are_symmetric(run, part->matrix, &symmetric)) {
            return;
        }
        part->directed = whole->directed;
        *held = graph_distribute(run, part, &CUTS[i], symmetric);
    }
}

static void cluster_open(Cluster *cluster, Fixture *fixture) {
    *cluster = (Cluster){.fixture = fixture, .streams = {&fixture->stream}};
    Engine *engine = fixture->engine;
    for (int i = 1; i < RANKS; i++) {
        Error error = {0};
        assert_true(i < engine->device_count ||
                    engine_add_device(engine, cpu_driver(), i, 0, 1, &error));
        assert_true(stream_open(&cluster->others[i], &engine->devices[i], false, &error));
        cluster->streams[i] = &cluster->others[i];
    }
    make_graphs(engine, cluster->whole);
    run_on_all(cluster, scatter);
    assert_succeeded(&fixture->run);
    run_restart(&fixture->run);
}

static void cluster_close(Cluster *cluster) {
    for (int i = 0; i < GRAPH_COUNT; i++) {
        graph_release(cluster->whole[i]);
        for (int rank = 0; rank < RANKS; rank++) {
            graph_release(cluster->held[rank][i]);
        }
    }
    for (int i = 1; i < RANKS; i++) {
        stream_close(&cluster->others[i]);
    }
}

static void execute(Run *run, void *context) {
    Cluster *cluster = context;
    int rank = run->comm->rank;
    run->stream_count = 1;
    job_execute(run, &cluster->jobs[rank], &cluster->outcomes[rank]);
}

/* Leaves the first rank's outcome for the caller to free. */
static bool run_on_parts(Cluster *cluster, const char *text, bool counts_allocations) {
    Request requests[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        cluster->outcomes[rank] = (Outcome){0};
        cluster->jobs[rank] =
            parse_job(&requests[rank], cluster->fixture->engine, cluster->held[rank], text);
        cluster->jobs[rank].selection.limit = NO_LIMIT;
    }
    if (counts_allocations) {
        faults_begin();
    }
    bool done = run_on_all(cluster, execute);
    for (int rank = 0; rank < RANKS; rank++) {
        request_free(&requests[rank]);
        if (rank > 0) {
            outcome_free(&cluster->outcomes[rank]);
        }
    }
    return done;
}

static bool are_close(Scalar a, Scalar b) {
    double gap = fabs(scalar_to_double(a) - scalar_to_double(b));
    return a.type == b.type && (scalar_same_bits(a, b) || (type_is_float(a.type) && gap < 1e-9));
}

static bool have_same_values(Type type, const void *a, const void *b, uint64_t count) {
    bool are_same = true;
    for (uint64_t i = 0; i < count; i++) {
        are_same &= are_close(scalar_load(type, a, i), scalar_load(type, b, i));
    }
    return are_same;
}

static bool have_same_entries(const Outcome *a, const Outcome *b) {
    const Entries *x = &a->shown;
    const Entries *y = &b->shown;
    Type type = a->result.whole->matrix->type;
    bool are_same = x->count > 0 && x->count == y->count && type == b->result.whole->matrix->type &&
                    (!x->rows || have_same_values(TYPE_UINT32, x->rows, y->rows, x->count)) &&
                    have_same_values(TYPE_UINT32, x->cols, y->cols, x->count) &&
                    have_same_values(type, x->values, y->values, x->count);
    for (int i = 0; are_same && i < a->result.column_count; i++) {
        are_same = have_same_values(a->result.columns[i].matrix->type, x->extras[i], y->extras[i],
                                    x->count);
    }
    return are_same;
}

static bool are_same_outcome(const Outcome *a, const Outcome *b) {
    bool are_same = a->result.scalar_count == b->result.scalar_count &&
                    !a->result.whole == !b->result.whole &&
                    (!a->result.whole || have_same_entries(a, b));
    for (int i = 0; are_same && i < a->result.scalar_count; i++) {
        are_same = are_close(a->result.scalars[i].value, b->result.scalars[i].value);
    }
    return are_same;
}

static void compare_with_whole(Cluster *cluster, const char *text) {
    Run *run = &cluster->fixture->run;
    Request request;
    Job job = parse_job(&request, run->engine, cluster->whole, text);
    job.selection.limit = NO_LIMIT;
    Outcome expected;
    job_execute(run, &job, &expected);
    assert_succeeded(run);
    run_restart(run);
    if (!run_on_parts(cluster, text, false) || !are_same_outcome(&expected, cluster->outcomes)) {
        fail_msg("%s: %s", text, failed(&run->error) ? run->error.message : "another answer");
    }
    outcome_free(&expected);
    outcome_free(cluster->outcomes);
    request_free(&request);
    run_restart(run);
}

#define TRANSPOSED(name) "{'graph': '" name "', 'transpose': true}"

static const char *const JOBS[] = {
    "{'op': 'spmv', 'a': 'g', 'x': 2}",
    "{'op': 'spmv', 'a': " TRANSPOSED("h") ", 'x': 2, 'semiring': 'min_firsti'}",
    "{'op': 'spmv', 'a': 'g', 'x': {'ids': [1], 'values': [3]}, 'reduce': 'scalar'}",
    "{'op': 'spmv', 'a': {'graph': 'g', 'select': {'expr': 'x > i'}}, 'x': 1, 'into': 1,"
    " 'accum': 'plus', 'mask': {'ids': [1, 30], 'values': [1, 1]}}",
    "{'op': 'spmv', 'a': {'graph': 'g', 'select': 'lower'}, 'x': 1,"
    " 'semiring': {'monoid': {'expr': 'x | y', 'identity': 0}, 'multiply': 'first'}}",
    "{'op': 'mxm', 'a': " TRANSPOSED("h") ", 'b': 'k'}",
    "{'op': 'mxm', 'a': " TRANSPOSED("k") ", 'b': 'h'}",
    "{'op': 'mxm', 'a': 'k', 'b': " TRANSPOSED("k") ", 'mask': 'g'}",
    "{'op': 'mxm', 'a': 'g', 'b': 'h', 'mask': 'h'}",
    "{'op': 'mxm', 'a': 'g', 'b': 'i', 'reduce': 'rows', 'semiring': 'max_plus'}",
    "{'op': 'mxm', 'a': 'h', 'b': 'h', 'mask': {'graph': 'g', 'complement': true},"
    " 'keep_per_row': 2}",
    "{'op': 'mxm', 'a': 'h', 'b': 'g', 'mask': 'j', 'semiring': 'min_secondi'}",
    "{'op': 'mxm', 'a': 'j', 'b': 'h', 'mask': 'g', 'reduce': 'scalar'}",
    "{'op': 'mxm', 'a': 'j', 'b': 'g', 'reduce': 'scalar'}",
    "{'op': 'mxm', 'a': 'j', 'b': 'i', 'keep_per_row': 3}",
    "{'op': 'reduce', 'a': 'h', 'to': 'cols', 'monoid': 'max'}",
    "{'op': 'reduce', 'a': 'h'}",
    "{'op': 'pagerank', 'graph': 'h', 'weighted': true, 'iterations': 3}",
    "{'op': 'pagerank', 'graph': 'g', 'sources': [1, 40], 'iterations': 3}",
    "{'op': 'hits', 'graph': 'h', 'max_iterations': 3}",
    "{'op': 'eigenvector', 'graph': 'g', 'weighted': true, 'max_iterations': 3}",
    "{'op': 'katz', 'graph': 'i', 'alpha': 0.01, 'max_iterations': 3}",
    "{'op': 'degree', 'graph': 'g'}",
    "{'op': 'degree', 'graph': 'h', 'weighted': true}",
    "{'op': 'triangles', 'graph': 'g'}",
    "{'op': 'triangles', 'graph': 'h', 'per_vertex': true}",
    "{'op': 'components', 'graph': {'graph': 'h', 'select': {'gt': 150}}}",
    "{'op': 'bfs', 'graph': 'g', 'source': 1, 'parents': true}",
    "{'op': 'bfs', 'graph': 'h', 'sources': [1, 2], 'direction': 'in', 'parents': true}",
    "{'op': 'sssp', 'graph': 'h', 'sources': [1, 2], 'direction': 'both', 'parents': true}",
    "{'op': 'sssp', 'graph': {'graph': 'i', 'select': 'upper'}, 'sources': [5, 6, 7, 8], "
    "'negative': true,"
    " 'parents': true}",
    "{'op': 'program', 'steps': [{'let': '$x', 'op': 'spmv', 'a': 'j', 'x': 1},"
    " {'repeat': 9, 'until': '$sum > 1e9', 'steps': ["
    " {'let': '$x', 'op': 'spmv', 'a': 'h', 'x': '$x'},"
    " {'let': '$sum', 'op': 'reduce', 'a': '$x'}]}], 'return': '$x'}",
};

static void jobs_give_the_answers_of_whole_graphs(void **state) {
    Cluster cluster;
    cluster_open(&cluster, *state);
    for (size_t i = 0; i < COUNT_OF(JOBS); i++) {
        compare_with_whole(&cluster, JOBS[i]);
    }
    cluster_close(&cluster);
}

static void what_one_rank_has_lost_is_derived_again(void **state) {
    Cluster cluster;
    cluster_open(&cluster, *state);
    for (int rank = 0; rank < RANKS; rank++) {
        compare_with_whole(&cluster, "{'op': 'triangles', 'graph': 'h'}");
        derived_drop_all(cluster.held[rank][DIRECTED]->matrix->pattern);
    }
    cluster_close(&cluster);
}

static void other_jobs_are_refused_and_not_answered(void **state) {
    static const char *const REFUSED[] = {
        "{'op': 'core', 'graph': 'g'}",
        "{'op': 'copy', 'a': 'g'}",
        "{'op': 'components', 'graph': 'h', 'strong': true}",
        "{'op': 'mxm', 'a': 'j', 'b': 'j', 'into': 'g'}",
        "{'op': 'program', 'steps': [{'let': '$x', 'op': 'copy', 'a': 'g'}]}",
    };
    Run *run = fixture_run(state);
    Cluster cluster;
    cluster_open(&cluster, *state);
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++) {
        assert_false(run_on_parts(&cluster, REFUSED[i], false));
        assert_non_null(strstr(run->error.message, "had not been gathered"));
        outcome_free(cluster.outcomes);
        run_restart(run);
    }
    View view;
    assert_false(matrix_view(run, cluster.held[0][UNDIRECTED]->matrix, READ_ROWS, &view));
    run_restart(run);
    cluster_close(&cluster);
}

typedef struct {
    Fixture *fixture;
    const char *job;
} FaultCase;

static bool attempt_job(Run *run, const void *context) {
    const FaultCase *test = context;
    Cluster cluster;
    cluster_open(&cluster, test->fixture);
    bool done = run_on_parts(&cluster, test->job, true);
    outcome_free(cluster.outcomes);
    run_end(run);
    cluster_close(&cluster);
    return done;
}

static void each_allocation_fails_in_turn(void **state) {
    FaultCase test = {*state, "{'op': 'spmv', 'a': " TRANSPOSED("h") ", 'x': 2}"};
    fail_each_allocation(fixture_run(state), test.job, attempt_job, &test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RANK_TEST(jobs_give_the_answers_of_whole_graphs),
        RANK_TEST(what_one_rank_has_lost_is_derived_again),
        RANK_TEST(other_jobs_are_refused_and_not_answered),
        RANK_TEST(each_allocation_fails_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
