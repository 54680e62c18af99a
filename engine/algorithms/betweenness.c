/* Betweenness centrality, by Brandes' method.
 *
 * From each source, a breadth-first search counts the shortest paths to every vertex. Then, from
 * the deepest level back, each vertex's dependency is gathered from the level below it, which is
 * final by then. A score is the sum of a vertex's dependencies on all other sources. */
#include <math.h>

#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/runtime/memory.h"

/* All vertices, shuffled so far that the first `count` are an even sample. */
static uint32_t *choose_sources(Run *run, uint32_t vertices, uint32_t count, uint64_t seed) {
    uint32_t *sources = memory_allocate(run, vertices, sizeof *sources);
    if (!sources) {
        return NULL;
    }
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        sources[vertex] = vertex;
    }
    for (uint32_t i = 0; count < vertices && i < count; i++) {
        uint32_t other = i + (uint32_t)(scramble(scramble(seed) + i) % (vertices - i));
        uint32_t chosen = sources[other];
        sources[other] = sources[i];
        sources[i] = chosen;
    }
    return sources;
}

static double scale_of(const AlgorithmOptions *options, double vertices, double samples) {
    double to_all_sources = samples > 0 ? vertices / samples : 1;
    if (options->normalized) {
        return vertices > 2 ? to_all_sources / ((vertices - 1) * (vertices - 2)) : 1;
    }
    /* An undirected path is found from both of its ends. */
    return options->directed ? to_all_sources : to_all_sources / 2;
}

static bool check_overflow(Run *run, Matrix *scores) {
    Scalar sum;
    if (!matrix_reduce(run, scores, MONOID_PLUS, &sum)) {
        return false;
    }
    return isfinite(sum.as.fp64) ||
           fail(&run->error, STATUS_INVALID,
                "graph: the number of shortest paths between two vertices overflows fp64, as it "
                "does in a large grid; run betweenness on a smaller part of the graph");
}

bool run_betweenness(Run *run, const Question *question, Result *result) {
    const AlgorithmOptions *options = question->options;
    uint32_t vertices = question->matrix->rows;
    int64_t samples = vertices;
    if (!integer_option(run, "samples", options->samples, 1, &samples)) {
        return false;
    }
    uint32_t count = (uint32_t)min_u64((uint64_t)samples, vertices);
    uint64_t seed = options->seed == NOT_GIVEN ? 0 : (uint64_t)options->seed;

    /* A loop lies on no shortest path, so it need not be removed. */
    SCOPED_MATRIX *pattern = options->directed ? directed_form(run, question->matrix)
                                               : undirected_form(run, question->matrix);
    SCOPED_MEMORY uint32_t *sources = pattern ? choose_sources(run, vertices, count, seed) : NULL;
    SCOPED_MATRIX *sums = sources ? vector_create(run, TYPE_FP64, vertices) : NULL;
    if (!sums ||
        (count > 0 &&
         !graph_kernels(run)->sum_dependencies(run, pattern, sources, count, values_of(sums))) ||
        !check_overflow(run, sums)) {
        return false;
    }
    SCOPED_MATRIX *scores =
        vector_scale(run, sums, scalar_fp64(scale_of(options, vertices, count)));
    return answer_by_vertex(run, question, scores, result);
}
