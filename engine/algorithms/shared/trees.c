#include "engine/algorithms/shared/trees.h"

#include "engine/device/memory.h"

static bool copy_graph(Run *run, Matrix *graph, View *copy) {
    View view;
    if (!matrix_view(run, graph, READ_ENTRIES, &view)) {
        return false;
    }
    bool has_values = view.values != NULL;
    view.offsets = buffer_copy_out(run, graph->components[COMPONENT_OFFSETS]);
    view.indices = buffer_copy_out(run, graph->components[COMPONENT_INDICES]);
    view.values = has_values ? buffer_copy_out(run, graph->components[COMPONENT_VALUES]) : NULL;
    *copy = view;
    return view.offsets && view.indices && (view.values || !has_values);
}

/* Starts each vertex of the component as a root. `queue` has room for all. */
static void visit_component(Trees *trees, uint32_t first, uint32_t *queue) {
    const TreeVertex alone = {.parent = NO_INDEX, .size = 1, .component = first};
    uint32_t count = 0;
    queue[count++] = first;
    trees->vertices[first] = alone;
    for (uint32_t i = 0; i < count; i++) {
        Span row = view_stored_row(&trees->graph, queue[i]);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            uint32_t neighbour = trees->graph.indices[slot];
            if (trees->vertices[neighbour].size == 0) {
                trees->vertices[neighbour] = alone;
                queue[count++] = neighbour;
            }
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        trees->vertices[queue[i]].component_size = count;
    }
}

static uint32_t count_others(const View *graph, uint32_t vertex) {
    Span row = view_stored_row(graph, vertex);
    uint32_t others = 0;
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        others += graph->indices[slot] != vertex;
    }
    return others;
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
static void fold_leaves(Trees *trees, uint32_t *degrees) {
    for (uint32_t vertex = 0; vertex < trees->graph.rows; vertex++) {
        degrees[vertex] = count_others(&trees->graph, vertex);
    }
    for (uint32_t vertex = 0; vertex < trees->graph.rows; vertex++) {
        for (uint32_t leaf = vertex; degrees[leaf] == 1;) {
            degrees[leaf] = 0;
            leaf = fold_leaf(trees, leaf);
            degrees[leaf]--;
        }
    }
}

static void list_roots(Trees *trees) {
    SearchSources *roots = &trees->roots;
    roots->count = trees->graph.rows - trees->folded_count;
    uint32_t first_bare = roots->count;
    for (uint32_t vertex = 0; vertex < trees->graph.rows; vertex++) {
        const TreeVertex *own = &trees->vertices[vertex];
        if (own->parent == NO_INDEX && own->size > 1) {
            roots->tree_sizes[roots->with_trees] = own->size;
            roots->vertices[roots->with_trees++] = vertex;
        } else if (own->parent == NO_INDEX) {
            roots->vertices[--first_bare] = vertex;
        }
    }
}

bool fold_trees(Run *run, Matrix *graph, Trees *trees) {
    uint32_t count = graph->rows;
    SCOPED_MEMORY uint32_t *scratch = memory_allocate(run, count, sizeof *scratch);
    trees->vertices = memory_zeroed(run, count, sizeof *trees->vertices);
    trees->folded = memory_allocate(run, count, sizeof *trees->folded);
    trees->roots.vertices = memory_allocate(run, count, sizeof(uint32_t));
    trees->roots.tree_sizes = memory_allocate(run, count / 2, sizeof(uint32_t));
    if (failed(&run->error) || !copy_graph(run, graph, &trees->graph)) {
        return false;
    }
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        if (trees->vertices[vertex].size == 0) {
            visit_component(trees, vertex, scratch);
        }
    }
    fold_leaves(trees, scratch);
    list_roots(trees);
    return true;
}

void trees_free(Trees *trees) {
    memory_free((void *)trees->graph.offsets);
    memory_free((void *)trees->graph.indices);
    memory_free((void *)trees->graph.values);
    memory_free(trees->vertices);
    memory_free(trees->folded);
    memory_free(trees->roots.vertices);
    memory_free(trees->roots.tree_sizes);
}
