#include "engine/cpu/algorithms/steps.h"
#include "engine/device/memory.h"

enum { SAMPLED_EDGES = 2, SAMPLED_VERTICES = 63 };

/* Halves the path on the way. A racing thread only ever sees an ancestor. */
static inline uint32_t find_root(uint32_t *parents, uint32_t vertex) {
    uint32_t parent = __atomic_load_n(&parents[vertex], __ATOMIC_RELAXED);
    for (;;) {
        uint32_t above = __atomic_load_n(&parents[parent], __ATOMIC_RELAXED);
        if (above == parent) {
            return parent;
        }
        __atomic_store_n(&parents[vertex], above, __ATOMIC_RELAXED);
        vertex = above;
        parent = __atomic_load_n(&parents[vertex], __ATOMIC_RELAXED);
    }
}

static inline void join(uint32_t *parents, uint32_t a, uint32_t b) {
    for (;;) {
        a = find_root(parents, a);
        b = find_root(parents, b);
        uint32_t high = a > b ? a : b;
        if (a == b || __atomic_compare_exchange_n(&parents[high], &high, a > b ? b : a, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            return;
        }
    }
}

/* The root of most of a sample, if any has a majority; otherwise just some root. */
static uint32_t guess_largest(uint32_t *parents, uint32_t vertices) {
    uint32_t leader = 0;
    int lead = 0;
    for (uint32_t i = 0; i < SAMPLED_VERTICES; i++) {
        uint32_t vertex = (uint32_t)(scramble(i) % vertices);
        uint32_t root = find_root(parents, vertex);
        if (root != vertex) {
            leader = lead == 0 ? root : leader;
            lead += root == leader ? 1 : -1;
        }
    }
    return leader;
}

static void join_first_edges(Run *run, const View *view, uint32_t *parents) {
#pragma omp parallel num_threads(run_threads(run, view->rows))
    {
#pragma omp for
        for (uint32_t vertex = 0; vertex < view->rows; vertex++) {
            Span row = edges_of(view, vertex);
            uint32_t first = row.begin < row.end ? view->indices[row.begin] : vertex;
            parents[vertex] = first < vertex ? first : vertex;
        }
#pragma omp for schedule(dynamic, SWEEP_CHUNK)
        for (uint32_t vertex = 0; vertex < view->rows; vertex++) {
            Span row = edges_of(view, vertex);
            if (row.end - row.begin >= SAMPLED_EDGES) {
                join(parents, vertex, view->indices[row.begin + SAMPLED_EDGES - 1]);
            }
        }
    }
}

/* `skipped` is a root whose tree's members skip their edges, or NO_INDEX. */
static void join_all_edges(Run *run, const View *view, uint32_t *parents, uint32_t skipped) {
#pragma omp parallel for schedule(dynamic, SWEEP_CHUNK) num_threads(run_threads(run, view->slots))
    for (uint32_t vertex = 0; vertex < view->rows; vertex++) {
        if (skipped != NO_INDEX && find_root(parents, vertex) == find_root(parents, skipped)) {
            continue;
        }
        Span row = edges_of(view, vertex);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            join(parents, vertex, view->indices[slot]);
        }
    }
}

/* The commonest label is counted apart, so that threads do not queue for one counter. */
static void label_and_count(Run *run, uint32_t vertices, uint32_t *parents, uint32_t commonest,
                            uint32_t *labels, uint32_t *members, ComponentSizes *sizes) {
    uint64_t count = 0;
    uint64_t in_commonest = 0;
    uint64_t largest = 0;
#pragma omp parallel for reduction(+ : count, in_commonest) reduction(max : largest) \
    num_threads(run_threads(run, vertices))
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        uint32_t root = labels[vertex] = find_root(parents, vertex);
        count += root == vertex;
        if (root == commonest) {
            in_commonest++;
        } else {
            largest = max_u64(largest, __atomic_add_fetch(&members[root], 1, __ATOMIC_RELAXED));
        }
    }
    *sizes = (ComponentSizes){count, max_u64(largest, in_commonest)};
}

bool cpu_label_components(Run *run, Matrix *pattern, uint32_t *labels, ComponentSizes *sizes) {
    View view;
    SCOPED_MEMORY uint32_t *parents = memory_allocate(run, pattern->rows, sizeof *parents);
    SCOPED_MEMORY uint32_t *members = memory_zeroed(run, pattern->rows, sizeof *members);
    if (!parents || !members || !matrix_view(run, pattern, READ_PATTERN, &view)) {
        return false;
    }
    run_note_kernel(run, "union_find");
    join_first_edges(run, &view, parents);
    if (!run_continues(run)) {
        return false;
    }
    uint32_t largest = guess_largest(parents, view.rows);
    join_all_edges(run, &view, parents, pattern->symmetric ? largest : NO_INDEX);
    label_and_count(run, view.rows, parents, find_root(parents, largest), labels, members, sizes);
    return run_continues(run);
}
