/* Breadth-first search on several devices.
 *
 * One source searches a graph that is split by rows: each level is a product with the transpose,
 * masked by the vertices that are still unreached. Several sources are dealt out instead, and each
 * rank searches the whole graph from its own. */
#include "engine/algorithms/shared/traversal.h"
#include "engine/device/memory.h"
#include "engine/ops/join.h"
#include "engine/ops/ops.h"

/* A full int32 vector in which each vertex has its own index. */
static Matrix *vertex_numbers(Run *run, uint32_t vertices) {
    SCOPED_MEMORY uint32_t *numbers = memory_allocate(run, vertices, sizeof *numbers);
    SCOPED_MATRIX *shape = matrix_constant(run, 1, vertices, scalar_zero(TYPE_INT32));
    if (!numbers || !shape) {
        return NULL;
    }
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        numbers[vertex] = vertex;
    }
    SCOPED_BUFFER *values = buffer_from_host(run, numbers, vertices, sizeof *numbers);
    return matrix_with_values(run, shape, TYPE_INT32, values);
}

static Matrix *unite(Run *run, Matrix *a, Matrix *b) {
    return matrix_ewise(run, a, b, MULTIPLY_FIRST, true, TYPE_INT32);
}

static Matrix *at_depth(Run *run, Matrix *level, int32_t depth) {
    return level ? matrix_with_iso(run, level, scalar_cast(scalar_int64(depth), TYPE_INT32)) : NULL;
}

/* The unreached vertices that an edge from `level` leads to, valued by the smallest such parent. */
static Matrix *next_level(Run *run, Matrix *matrix, Matrix *level, Matrix *numbers,
                          Matrix *reached) {
    SpmvOptions options = {.semiring = {MONOID_MIN, MULTIPLY_SECOND},
                           .type = TYPE_INT32,
                           .mask = {reached, true},
                           .transpose_a = true};
    SCOPED_MATRIX *frontier = matrix_mask(run, numbers, (Mask){level, false});
    return matrix_spmv(run, matrix, frontier, &options);
}

bool search_split_graph(Run *run, Matrix *matrix, int32_t max_depth, Traversal *traversal) {
    Filter is_source = {.select = {SELECT_VALUE, COMPARE_EQ, scalar_int64(traversal->sources[0])}};
    SCOPED_MATRIX *numbers = vertex_numbers(run, traversal->vertices);
    SCOPED_MATRIX *level = matrix_filter(run, numbers, &is_source);
    SCOPED_MATRIX *parents = matrix_retain(level);
    SCOPED_MATRIX *depths = at_depth(run, level, 0);
    for (int32_t depth = 0; depths && parents && depth < max_depth && level->entries > 0; depth++) {
        matrix_replace(&level, next_level(run, matrix, level, numbers, depths));
        SCOPED_MATRIX *found = at_depth(run, level, depth + 1);
        if (matrix_replace(&depths, unite(run, depths, found))) {
            run_progress_outer(run, (double)depths->entries / traversal->vertices);
        }
        if (traversal->parents) {
            matrix_replace(&parents, unite(run, parents, level));
        }
    }
    if (!depths || !parents) {
        return false;
    }
    traversal->rows->entries = depths->entries;
    return vector_write(run, depths, traversal_values(traversal, 0),
                        traversal_reached(traversal, 0)) &&
           (!traversal->parents ||
            vector_write(run, parents, traversal_parents(traversal, 0), NULL));
}

bool search_dealt_sources(Run *run, Matrix *matrix, int32_t max_depth, Traversal *traversal) {
    Span sources = comm_part_of(run->comm, traversal->source_count);
    if (sources.begin < sources.end &&
        !search_from_some(run, matrix, max_depth, sources, traversal)) {
        return false;
    }
    run->comm->account.work += (sources.end - sources.begin) * matrix->entries;
    size_t vertices = traversal->vertices;
    Region regions[MAX_REGIONS] = {
        region_of(traversal_reached(traversal, 0), sources, vertices),
        region_of(traversal_values(traversal, 0), sources, vertices * sizeof(int32_t)),
    };
    int count = 2;
    if (traversal->parents) {
        regions[count++] =
            region_of(traversal_parents(traversal, 0), sources, vertices * sizeof(uint32_t));
    }
    uint64_t *entries = &traversal->rows->entries;
    return comm_all_gather(run, regions, count) && comm_sum(run, *entries, entries, NULL);
}
