/* The host's long loops poll their run, and stop cleanly at any poll. A run whose turn has ended is
 * parked at each one, which counts them with no clock. */
#include "engine/algorithms/listing/path_list.h"
#include "engine/algorithms/shared/pivots.h"
#include "engine/call/vertices.h"
#include "engine/cpu/support/merge_sort.h"
#include "engine/device/memory.h"
#include "engine/graph/generate.h"
#include "engine/matrix/indices.h"
#include "tests/unit/support/fixture.h"

enum { ITEMS = 70000, LEAST_POLLS = 3 };

typedef struct {
    RunControl control;
    uint64_t polls;
    uint64_t cancelled_at;
} Canceller;

static void count_poll(void *context) {
    Canceller *canceller = context;
    if (__atomic_add_fetch(&canceller->polls, 1, __ATOMIC_RELAXED) == canceller->cancelled_at) {
        __atomic_store_n(&canceller->control.cancelled, true, __ATOMIC_RELAXED);
    }
}

/* Returns whether it succeeded, and releases what it made. */
typedef bool Work(Run *run, void *input);

/* At the first poll, the second, the fourth and so on, until the work gets through. */
static void cancel_at_polls(Run *run, Work *work, void *input) {
    for (uint64_t poll = 1;; poll *= 2) {
        Canceller canceller = {.cancelled_at = poll};
        Turn turn = {.ends_ms = 1e-9, .park = count_poll, .context = &canceller};
        run->control = &canceller.control;
        run->turn = &turn;
        bool done = work(run, input);
        run->control = NULL;
        run->turn = NULL;
        assert_int_equal(done, canceller.polls < poll);
        if (done) {
            assert_true(canceller.polls >= LEAST_POLLS);
            return;
        }
        assert_failed_with(run, STATUS_CANCELLED, "cancelled");
    }
}

static bool fold(Run *run, void *graph) {
    CLEANUP(trees_free) Trees trees = {0};
    return fold_trees(run, graph, &trees);
}

static void folding_trees(void **state) {
    Run *run = fixture_run(state);
    Generator generator = {GENERATOR_UNIFORM, .scale = 16, .edge_factor = 1, .type = TYPE_AUTO};
    SCOPED_GRAPH *graph = graph_generate(run, &generator, FORMAT_SPARSE, false);
    assert_succeeded(run);
    cancel_at_polls(run, fold, graph->matrix);

    /* The host has no copy of what a rank has made. */
    SCOPED_MATRIX *made = matrix_cast(run, graph->matrix, TYPE_FP64);
    SCOPED_MATRIX *doubled = matrix_ewise(run, made, made, MULTIPLY_PLUS, true, TYPE_FP64);
    CLEANUP(trees_free) Trees shared = {0};
    CLEANUP(trees_free) Trees copied = {0};
    assert_true(fold_trees(run, graph->matrix, &shared) && fold_trees(run, doubled, &copied));
    assert_false(shared.owns_graph);
    assert_int_equal(copied.owns_graph, !run_on_host(run));
    assert_true(shared.folded_count > 0);
    assert_int_equal(copied.folded_count, shared.folded_count);
}

static bool sort_paths(Run *run, void *list) {
    SCOPED_MATRIX *paths = path_list_to_matrix(run, list);
    return paths != NULL;
}

static void sorting_paths(void **state) {
    Run *run = fixture_run(state);
    SCOPED_PATH_LIST list = {.room = {ITEMS, ITEMS}};
    for (uint32_t vertex = ITEMS; vertex > 0; vertex--) {
        assert_true(path_list_add(run, &list, &vertex, 1));
    }
    cancel_at_polls(run, sort_paths, &list);
}

static bool make_texts(Run *run, void *ids) {
    SCOPED_IDS *texts = ids_as_text(run, ids);
    return texts != NULL;
}

static bool map_to_itself(Run *run, void *ids) {
    SCOPED_MEMORY uint32_t *map = ids_map(run, ids, ids);
    return map != NULL;
}

static bool unite_with_others(Run *run, void *ids) {
    SCOPED_IDS *others = ids_range(run, -2 * (int64_t)ITEMS, ITEMS, false);
    SCOPED_IDS *both = ids_union(run, ids, others);
    return both != NULL;
}

static bool find_all(Run *run, void *ids) {
    SCOPED_MEMORY Id *items = memory_allocate(run, ITEMS, sizeof *items);
    for (uint32_t i = 0; i < ITEMS; i++) {
        items[i] = ids_get(ids, i);
    }
    uint32_t count = 0;
    SCOPED_MEMORY uint32_t *found =
        find_vertices(run, ids, (IdList){items, ITEMS}, "sources", MISSING_ERROR, &count);
    return found != NULL;
}

static void making_and_finding_ids(void **state) {
    Run *run = fixture_run(state);
    SCOPED_IDS *ids = ids_range(run, 1, ITEMS, false);
    Work *const works[] = {make_texts, map_to_itself, unite_with_others, find_all};
    for (size_t i = 0; i < COUNT_OF(works); i++) {
        cancel_at_polls(run, works[i], ids);
    }
}

/* With no round of merging, and with odd and even numbers of them. */
static void merge_sort_sorts(void **state) {
    Run *run = fixture_run(state);
    const uint32_t counts[] = {0, 1, 1000, 16385, 40000, ITEMS};
    SCOPED_MEMORY uint32_t *items = memory_allocate(run, ITEMS, sizeof *items);
    for (const uint32_t *count = counts; count < counts + COUNT_OF(counts); count++) {
        for (uint32_t i = 0; i < *count; i++) {
            items[i] = i * 7919 % *count; /* A prime, so this shuffles them. */
        }
        assert_true(merge_sort(run, items, *count, sizeof *items, compare_indices));
        for (uint32_t i = 0; i < *count; i++) {
            assert_int_equal(items[i], i);
        }
    }
}

static void a_long_copy_goes_in_slices(void **state) {
    enum { WORDS = (4 << 20) + 1 };
    Run *run = fixture_run(state);
    SCOPED_BUFFER *buffer = buffer_create(run, WORDS, sizeof(uint64_t));
    uint64_t *words = buffer_data(buffer);
    for (uint64_t i = 0; i < WORDS; i++) {
        words[i] = i;
    }
    SCOPED_MEMORY uint64_t *copy = buffer_copy_out(run, buffer);
    assert_memory_equal(copy, words, WORDS * sizeof *words);
    RunControl control = {.cancelled = true};
    run->control = &control;
    assert_null(buffer_copy_out(run, buffer));
    run->control = NULL;
    assert_failed_with(run, STATUS_CANCELLED, "cancelled");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(folding_trees),    RANK_TEST(folding_trees),
        HOST_TEST(sorting_paths),    HOST_TEST(making_and_finding_ids),
        HOST_TEST(merge_sort_sorts), HOST_TEST(a_long_copy_goes_in_slices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
