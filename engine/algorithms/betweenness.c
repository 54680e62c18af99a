/* Betweenness centrality, by Brandes' method.
 *
 * From each source, a breadth-first search counts the shortest paths to every vertex. Then, from
 * the deepest level back, each vertex's dependency is gathered from the level below it, which is
 * final by then. A score is the sum of a vertex's dependencies on all other sources. */
#include <math.h>

#include "engine/algorithms/betweenness_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/device/memory.h"
#include "engine/matrix/indices.h"

typedef struct {
    Operand graph;
    int64_t samples;
    int64_t seed;
    bool normalized;
    bool directed;
} BetweennessParameters;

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

/* A vertex's sum is over the sources other than itself, so it is scaled from that many to all. */
static double scale_of(const BetweennessParameters *parameters, double vertices,
                       double other_sources) {
    if (vertices <= 2 || other_sources == 0) {
        return 0;
    }
    if (parameters->normalized) {
        return 1 / (other_sources * (vertices - 2));
    }
    /* An undirected path is found from both of its ends. */
    return (vertices - 1) / other_sources / (parameters->directed ? 1 : 2);
}

static Matrix *scale_sums(Run *run, const BetweennessParameters *parameters, Matrix *sums,
                          uint32_t *sources, uint32_t count) {
    uint32_t vertices = sums->cols;
    Scalar of_source = scalar_fp64(scale_of(parameters, vertices, (double)count - 1));
    if (count == vertices) {
        return vector_scale(run, sums, of_source);
    }
    Scalar of_other = scalar_fp64(scale_of(parameters, vertices, count));
    SCOPED_MATRIX *sampled = pattern_of_indices(run, vertices, sources, count);
    SCOPED_MATRIX *own = sampled ? matrix_with_iso(run, sampled, of_source) : NULL;
    SCOPED_MATRIX *usual = matrix_constant(run, 1, vertices, of_other);
    SCOPED_MATRIX *scales = matrix_ewise(run, own, usual, MULTIPLY_FIRST, true, TYPE_FP64);
    return matrix_ewise(run, sums, scales, MULTIPLY_TIMES, false, TYPE_FP64);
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

static uint32_t source_count(const BetweennessParameters *parameters) {
    uint32_t vertices = parameters->graph.graph->matrix->rows;
    return parameters->samples == NOT_GIVEN
               ? vertices
               : (uint32_t)min_u64((uint64_t)parameters->samples, vertices);
}

static bool run_betweenness(Run *run, const OperationInput *input, Result *result) {
    const BetweennessParameters *parameters = input->parameters;
    uint32_t vertices = input->matrix->rows;
    uint32_t count = source_count(parameters);
    uint64_t seed = (uint64_t)parameters->seed;

    /* A loop lies on no shortest path, so it need not be removed. */
    SCOPED_MATRIX *pattern = parameters->directed ? directed_form(run, input->matrix)
                                                  : undirected_form(run, input->matrix);
    SCOPED_MEMORY uint32_t *sources = pattern ? choose_sources(run, vertices, count, seed) : NULL;
    SCOPED_MATRIX *sums = sources ? vector_create(run, TYPE_FP64, vertices) : NULL;
    if (!sums ||
        (count > 0 && !RUN_STEP(sum_dependencies, run, pattern, sources, count, values_of(sums))) ||
        !check_overflow(run, sums)) {
        return false;
    }
    SCOPED_MATRIX *scores = scale_sums(run, parameters, sums, sources, count);
    return answer_by_vertex(run, input, scores, result);
}

static Cost betweenness_cost(const void *arguments) {
    const BetweennessParameters *parameters = arguments;
    CostModel model = {
        .passes = 6,
        .steps = 1,
        .walks = fmin((double)parameters->graph.graph->matrix->rows / GPU_BATCH_VERTICES, 1),
        .vertex_bytes = BRANDES_VERTEX_BYTES,
        .repeats = source_count(parameters)};
    return algorithm_cost(&parameters->graph, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as simple, or directed."),
    PARAMETER(BetweennessParameters, samples, PARAMETER_INTEGER,
              "Estimates from this many sources. By default all, and n or more is exact.",
              AT_LEAST(1)),
    PARAMETER(BetweennessParameters, seed, PARAMETER_INTEGER,
              "Chooses the same sources on every back end.", DEFAULT(0)),
    PARAMETER(BetweennessParameters, normalized, PARAMETER_FLAG, "Divides by the number of pairs.",
              DEFAULT(true)),
    PARAMETER(BetweennessParameters, directed, PARAMETER_FLAG,
              "Follows edges forward only, and counts ordered pairs."),
    {0},
};

const Operation OP_BETWEENNESS = {
    .name = "betweenness",
    .summary = "Betweenness centrality, exact unless it has `samples`.",
    .gives = "fp64 by vertex",
    .complexity = "n + m for each source",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(BetweennessParameters),
    .foresee = foresee_scores,
    .cost = betweenness_cost,
    .run = run_betweenness,
};
