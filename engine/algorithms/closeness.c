/* Closeness and harmonic centrality. A search from each source adds its distance to every vertex
 * that it reaches, so a sample of sources gives an estimate for all the vertices. */
#include <math.h>

#include "engine/algorithms/closeness_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/pivots.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/device/memory.h"

typedef struct {
    Operand graph;
    bool harmonic;
    bool weighted;
    int64_t samples;
    int64_t seed;
} ClosenessParameters;

static bool check_overflow(Run *run, Matrix *scores) {
    Scalar sum;
    if (!matrix_reduce(run, scores, MONOID_PLUS, &sum)) {
        return false;
    }
    return isfinite(sum.as.fp64) ||
           fail(&run->error, STATUS_INVALID,
                "weighted: the distances overflow fp64 when they are summed or divided by; scale "
                "the weights closer to 1, and leave the infinite ones out");
}

static bool run_closeness(Run *run, const OperationInput *input, Result *result) {
    const ClosenessParameters *parameters = input->parameters;
    uint32_t vertices = input->matrix->rows;
    uint32_t count = pivot_count(&parameters->graph, parameters->samples);
    SCOPED_MATRIX *graph = parameters->weighted
                               ? real_lengths_form(run, input->matrix, DIRECTION_OUT)
                               : directed_form(run, input->matrix);
    SCOPED_MEMORY uint32_t *sources =
        graph ? choose_pivots(run, vertices, count, (uint64_t)parameters->seed) : NULL;
    SCOPED_MATRIX *scores = sources ? vector_create(run, TYPE_FP64, vertices) : NULL;
    ClosenessSearch search = {.graph = graph,
                              .is_weighted = parameters->weighted,
                              .is_harmonic = parameters->harmonic,
                              .sources = sources,
                              .source_count = count};
    return scores && (!search.is_weighted || bucket_width_of(run, graph, &search.bucket_width)) &&
           (count == 0 || RUN_STEP(score_closeness, run, &search, values_of(scores))) &&
           check_overflow(run, scores) && answer_by_vertex(run, input, scores, result);
}

static bool is_weighted(const void *arguments) {
    const ClosenessParameters *parameters = arguments;
    return parameters->weighted;
}

static Cost closeness_cost(const void *arguments) {
    const ClosenessParameters *parameters = arguments;
    double sources = pivot_count(&parameters->graph, parameters->samples);
    double share = fmin((double)parameters->graph.graph->matrix->rows / GPU_BATCH_VERTICES, 1);
    CostModel model = {
        .passes = 8,
        .steps = 1,
        .walks = parameters->weighted ? 2 * share : share,
        .vertex_bytes = CLOSENESS_VERTEX_BYTES + 48,
        .entry_bytes = parameters->weighted ? sizeof(double) : 0,
        .repeats = parameters->weighted ? sources : ceil(sources / CLOSENESS_SOURCES_PER_SEARCH),
        .is_one_sided = true};
    return algorithm_cost(&parameters->graph, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as directed.", .reads_values = is_weighted),
    PARAMETER(ClosenessParameters, harmonic, PARAMETER_FLAG,
              "Gives the sum of 1 / distance in its place."),
    PARAMETER(ClosenessParameters, weighted, PARAMETER_FLAG, "An edge's length is its weight."),
    PIVOT_PARAMETERS(ClosenessParameters),
    {0},
};

const Operation OP_CLOSENESS = {
    .name = "closeness",
    .summary = "Closeness or harmonic centrality, exact unless it has `samples`.",
    .gives = "fp64 by vertex",
    .complexity = "n + m for each source, shared by 64 without weights",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(ClosenessParameters),
    .foresee = foresee_scores,
    .cost = closeness_cost,
    .run = run_closeness,
};
