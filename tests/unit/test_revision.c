/* What a patched graph is merged from, shown on a CPU rank. */
#include <sched.h>

#include "engine/device/recipe.h"
#include "engine/graph/change_list.h"
#include "engine/io/load.h"
#include "tests/unit/support/faults.h"

enum { VERTICES = 64, ENTRIES = VERTICES * 16, READERS = 2, RACING_PATCHES = 300 };

/* Its ids are even and its weights 1, so an odd id goes in among them and a weight ends its iso. */
static Graph *make_graph(Engine *engine) {
    static Edge edges[ENTRIES];
    for (int64_t i = 0; i < ENTRIES; i++) {
        int64_t from = i % VERTICES;
        edges[i] = (Edge){{.integer = 2 * from},
                          {.integer = 2 * ((from + 1 + i / VERTICES) % VERTICES)},
                          true,
                          scalar_int64(1)};
    }
    Run host;
    run_begin_on_host(&host, engine);
    LoadOptions options = load_defaults();
    Graph *graph = graph_from_edges(&host, (EdgeList){edges, ENTRIES}, (IdList){0}, &options);
    run_end(&host);
    assert_succeeded(&host);
    return graph;
}

/* Adds 2 to a vertex's loop. */
static Graph *try_patch(Run *host, const Graph *graph, int64_t vertex) {
    Edge loop = {{.integer = vertex}, {.integer = vertex}, true, scalar_int64(2)};
    SCOPED_CHANGE change = {0};
    return change_from_lists(host, graph, (EdgeList){&loop, 1}, (EdgeList){0}, DUPLICATES_SUM,
                             &change)
               ? change_apply(host, graph, &change)
               : NULL;
}

static void patch(Graph **graph, int64_t vertex) {
    Run host;
    run_begin_on_host(&host, (*graph)->matrix->engine);
    Graph *next = try_patch(&host, *graph, vertex);
    run_end(&host);
    assert_succeeded(&host);
    graph_release(*graph);
    *graph = next;
}

/* The sum of the loops' weights, or -1. */
static int64_t trace_of(Run *run, const Graph *graph) {
    SCOPED_PINS(run);
    View view;
    if (!matrix_view(run, graph->matrix, READ_ENTRIES, &view)) {
        return -1;
    }
    int64_t trace = 0;
    for (uint32_t row = 0; row < view.rows; row++) {
        uint64_t slot = view_find(&view, row, row);
        trace += slot == NO_SLOT ? 0 : view_value(&view, slot).as.int64;
    }
    return trace;
}

static uint64_t bytes_to_read(Run *run, const Graph *graph, int64_t trace) {
    uint64_t before = run->device->prefetched_bytes;
    assert_int_equal(trace_of(run, graph), trace);
    return run->device->prefetched_bytes - before;
}

static void neither_side_merges_for_the_other(void **state) {
    Run *run = fixture_run(state);
    SCOPED_GRAPH *graph = make_graph(run->engine);
    uint64_t whole = bytes_to_read(run, graph, 0);
    patch(&graph, 3);
    Buffer *indices = graph->matrix->components[COMPONENT_INDICES];
    assert_false(buffer_is_resident(indices, run->device));
    assert_true(bytes_to_read(run, graph, 2) < whole / 20);
    assert_true(buffer_is_deferred(indices));
    assert_true(run->device->used < matrix_bytes(graph->matrix) + whole / 20); /* Just one copy. */
}

static void a_job_that_starts_after_the_next_patch_moves_the_copy_on(void **state) {
    Run *run = fixture_run(state);
    SCOPED_GRAPH *graph = make_graph(run->engine);
    bytes_to_read(run, graph, 0);
    uint64_t most = 0;
    for (int64_t round = 0; round < 20; round++) {
        patch(&graph, 4 * round);
        SCOPED_GRAPH *waiting = graph_retain(graph);
        patch(&graph, 4 * round + 2);
        uint64_t bytes = bytes_to_read(run, waiting, 4 * round + 2);
        most = round == 1 ? bytes : most;
        assert_true(round < 2 || bytes <= most);
    }
}

static void a_patch_ends_a_hold(void **state) {
    Run *run = fixture_run(state);
    SCOPED_GRAPH *graph = make_graph(run->engine);
    bytes_to_read(run, graph, 0);
    buffer_hold(run, graph->matrix->components[COMPONENT_INDICES], true);
    assert_true(run->device->pinned_bytes > 0);
    patch(&graph, 0);
    assert_int_equal(run->device->pinned_bytes, 0);
    assert_true(run->device->used > 0);
}

static bool attempt_series(Run *host, const void *context) {
    (void)context;
    SCOPED_GRAPH *graph = make_graph(host->engine);
    faults_begin();
    for (int64_t vertex = 1; graph && vertex < 5; vertex++) {
        Graph *next = try_patch(host, graph, vertex);
        graph_release(graph);
        graph = next;
    }
    return graph && trace_of(host, graph) == 8;
}

static void each_allocation_may_fail(void **state) {
    fail_each_allocation(fixture_run(state), "patches", attempt_series, NULL);
}

typedef struct {
    pthread_mutex_t lock;
    Graph *latest; /* NULL at the end. */
    int64_t trace;
    int wrong;
} Versions;

typedef struct {
    Versions *versions;
    Stream *stream;
} VersionReader;

static void *read_versions(void *context) {
    const VersionReader *reader = context;
    Versions *versions = reader->versions;
    for (;;) {
        pthread_mutex_lock(&versions->lock);
        SCOPED_GRAPH *graph = graph_retain(versions->latest);
        int64_t trace = versions->trace;
        pthread_mutex_unlock(&versions->lock);
        if (!graph) {
            return NULL;
        }
        Run run;
        run_begin(&run, reader->stream);
        __atomic_add_fetch(&versions->wrong, trace_of(&run, graph) != trace, __ATOMIC_RELAXED);
        run_end(&run);
    }
}

static void publish(Versions *versions, Graph *graph, int64_t trace) {
    pthread_mutex_lock(&versions->lock);
    SCOPED_GRAPH *before = versions->latest;
    versions->latest = graph_retain(graph);
    versions->trace = trace;
    pthread_mutex_unlock(&versions->lock);
}

static void readers_race_with_patches(void **state) {
    Run *run = fixture_run(state);
    SCOPED_GRAPH *graph = make_graph(run->engine);
    Versions versions = {.lock = PTHREAD_MUTEX_INITIALIZER, .latest = graph_retain(graph)};
    VersionReader readers[READERS] = {{&versions, run->stream},
                                      {&versions, &run->engine->host_stream}};
    pthread_t threads[READERS];
    for (int i = 0; i < READERS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, read_versions, &readers[i]), 0);
    }
    for (int64_t number = 1; number <= RACING_PATCHES; number++) {
        patch(&graph, (int64_t)(scramble(number) % VERTICES) * 2 + (number % 16 == 0));
        publish(&versions, graph, 2 * number);
        sched_yield();
    }
    publish(&versions, NULL, 0);
    for (int i = 0; i < READERS; i++) {
        pthread_join(threads[i], NULL);
    }
    assert_int_equal(versions.wrong, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RANK_TEST(neither_side_merges_for_the_other),
        RANK_TEST(a_job_that_starts_after_the_next_patch_moves_the_copy_on),
        RANK_TEST(a_patch_ends_a_hold),
        HOST_TEST(each_allocation_may_fail),
        RANK_TEST(readers_race_with_patches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
