#include "engine/algorithms/shared/trees.h"

#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"

/* A device's graph is copied only if the host lacks it. */
static bool open_on_host(Run *run, Matrix *graph, Trees *trees) {
    View *view = &trees->graph;
    if (!run_on_host(run) && matrix_host_view(graph, view)) {
        return true;
    }
    if (!matrix_view(run, graph, READ_ENTRIES, view)) {
        return false;
    }
    if (run_on_host(run)) {
        return true;
    }
    trees->owns_graph = true;
    bool has_values = view->values != NULL;
    view->offsets = buffer_copy_out(run, graph->components[COMPONENT_OFFSETS]);
    view->indices = buffer_copy_out(run, graph->components[COMPONENT_INDICES]);
    view->values = has_values ? buffer_copy_out(run, graph->components[COMPONENT_VALUES]) : NULL;
    return view->offsets && view->indices && (view->values || !has_values);
}

/* Returns whether the vertex is new. A bit for each keeps the set in the cache. */
static bool reach(uint64_t *reached, uint32_t vertex) {
    uint64_t bit = (uint64_t)1 << (vertex % 64);
    if (reached[vertex / 64] & bit) {
        return false;
    }
    reached[vertex / 64] |= bit;
    return true;
}

/* Starts each vertex of the component as a root. `queue` has room for all. */
static bool visit_component(Pacer *pacer, Trees *trees, uint32_t first, uint64_t *reached,
                            uint32_t *queue) {
    const uint32_t *neighbours = trees->graph.indices;
    uint32_t count = 0;
    queue[count++] = first;
    for (uint32_t i = 0; i < count; i++) {
        Span row = view_stored_row(&trees->graph, queue[i]);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            if (reach(reached, neighbours[slot])) {
                queue[count++] = neighbours[slot];
            }
        }
        if (!pacer_continues(pacer, row.end - row.begin + SCATTERED_STEPS)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < count && pacer_continues(pacer, SCATTERED_STEPS); i++) {
        trees->vertices[queue[i]] = (TreeVertex){
            .parent = NO_INDEX, .size = 1, .component = first, .component_size = count};
    }
    return !failed(&pacer->run->error);
}

static bool visit_components(Run *run, Trees *trees, uint32_t *queue) {
    uint32_t count = trees->graph.rows;
    SCOPED_MEMORY uint64_t *reached = memory_zeroed(run, divide_up(count, 64), sizeof *reached);
    Pacer pacer = {run, 0};
    bool goes_on = reached != NULL;
    for (uint32_t vertex = 0; goes_on && vertex < count; vertex++) {
        goes_on = !reach(reached, vertex) || visit_component(&pacer, trees, vertex, reached, queue);
    }
    return goes_on;
}

static uint32_t count_others(const View *graph, uint32_t vertex) {
    Span row = view_stored_row(graph, vertex);
    return (uint32_t)(row.end - row.begin) - (view_find_in(graph, row, vertex) != NO_SLOT);
}

/* Into its one neighbour that is not folded, which it returns. */
static uint32_t fold_leaf(Trees *trees, uint32_t leaf) {
    const uint32_t *neighbours = trees->graph.indices;
    TreeVertex *own = &trees->vertices[leaf];
    own->slot = view_stored_row(&trees->graph, leaf).begin;
    while (neighbours[own->slot] == leaf ||
           trees->vertices[neighbours[own->slot]].parent != NO_INDEX) {
        own->slot++;
    }
    own->parent = neighbours[own->slot];
    trees->vertices[own->parent].size += own->size;
    trees->folded[trees->folded_count++] = leaf;
    return own->parent;
}

/* `degrees` is scratch. Folding a leaf may make its parent one. */
static bool fold_leaves(Run *run, Trees *trees, uint32_t *degrees) {
    uint32_t count = trees->graph.rows;
    Pacer pacer = {run, 0};
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        degrees[vertex] = count_others(&trees->graph, vertex);
        if (!pacer_continues(&pacer, SCATTERED_STEPS)) {
            return false;
        }
    }
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        for (uint32_t leaf = vertex; degrees[leaf] == 1;) {
            degrees[leaf] = 0;
            leaf = fold_leaf(trees, leaf);
            degrees[leaf]--;
            if (!pacer_continues(&pacer, SCATTERED_STEPS)) {
                return false;
            }
        }
    }
    return true;
}

static bool list_roots(Run *run, Trees *trees) {
    Pacer pacer = {run, 0};
    SearchSources *roots = &trees->roots;
    roots->count = trees->graph.rows - trees->folded_count;
    uint32_t first_bare = roots->count;
    for (uint32_t vertex = 0; vertex < trees->graph.rows && pacer_continues(&pacer, 1); vertex++) {
        const TreeVertex *own = &trees->vertices[vertex];
        if (own->parent == NO_INDEX && own->size > 1) {
            roots->tree_sizes[roots->with_trees] = own->size;
            roots->vertices[roots->with_trees++] = vertex;
        } else if (own->parent == NO_INDEX) {
            roots->vertices[--first_bare] = vertex;
        }
    }
    return !failed(&run->error);
}

bool fold_trees(Run *run, Matrix *graph, Trees *trees) {
    uint32_t count = graph->rows;
    SCOPED_MEMORY uint32_t *scratch = memory_allocate(run, count, sizeof *scratch);
    trees->vertices = memory_zeroed(run, count, sizeof *trees->vertices);
    trees->folded = memory_allocate(run, count, sizeof *trees->folded);
    trees->roots.vertices = memory_allocate(run, count, sizeof(uint32_t));
    trees->roots.tree_sizes = memory_allocate(run, count / 2, sizeof(uint32_t));
    return !failed(&run->error) && open_on_host(run, graph, trees) &&
           visit_components(run, trees, scratch) && fold_leaves(run, trees, scratch) &&
           list_roots(run, trees);
}

void trees_free(Trees *trees) {
    if (trees->owns_graph) {
        memory_free((void *)trees->graph.offsets);
        memory_free((void *)trees->graph.indices);
        memory_free((void *)trees->graph.values);
    }
    memory_free(trees->vertices);
    memory_free(trees->folded);
    memory_free(trees->roots.vertices);
    memory_free(trees->roots.tree_sizes);
}
