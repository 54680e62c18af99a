/* Closeness and harmonic centrality. A search from each source adds its distance to every vertex
 * that it reaches, so a sample of sources gives an estimate for all the vertices. */
#include <math.h>

#include "engine/algorithms/closeness_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/pivots.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"

typedef struct {
    Operand graph;
    bool harmonic;
    bool weighted;
    EdgeDirection direction;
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

static bool measure_lengths(Run *run, ClosenessSearch *search) {
    search->shortest = 1;
    search->longest = search->graph->rows;
    if (!search->is_weighted) {
        return true;
    }
    SCOPED_MATRIX *positive = entries_above_zero(run, search->graph);
    Scalar lightest;
    double heaviest = 0;
    if (!matrix_reduce(run, positive, MONOID_MIN, &lightest) ||
        !heaviest_weight(run, search->graph, &heaviest)) {
        return false;
    }
    if (heaviest > 0) {
        search->shortest = lightest.as.fp64;
        search->longest *= heaviest;
    }
    return bucket_width_of(run, search->graph, &search->bucket_width);
}

static double length_to_parent(const Trees *trees, uint32_t vertex) {
    return scalar_to_double(view_value(&trees->graph, trees->vertices[vertex].slot));
}

static double *totals_of(double *totals, uint32_t vertex) {
    return totals + (uint64_t)vertex * TOTALS_PER_VERTEX;
}

/* A root's sum lacks the way from each vertex of its component to that vertex's own root. A step
 * down a tree comes nearer to the vertices below it, and goes as far from all the others. */
static bool unfold_distances(Run *run, const Trees *trees, double *totals) {
    SCOPED_MEMORY double *to_roots = memory_zeroed(run, trees->graph.rows, sizeof *to_roots);
    if (!to_roots) {
        return false;
    }
    Pacer pacer = {run, 0};
    for (uint32_t i = 0; i < trees->folded_count && pacer_continues(&pacer, SCATTERED_STEPS); i++) {
        const TreeVertex *own = &trees->vertices[trees->folded[i]];
        to_roots[own->component] += length_to_parent(trees, trees->folded[i]) * own->size;
    }
    for (uint32_t vertex = 0; vertex < trees->graph.rows && pacer_continues(&pacer, 1); vertex++) {
        const TreeVertex *own = &trees->vertices[vertex];
        totals_of(totals, vertex)[SOURCES_REACHING] = own->component_size - 1;
        totals_of(totals, vertex)[SUM_OF_TERMS] += to_roots[own->component];
    }
    for (uint32_t i = trees->folded_count; i > 0 && pacer_continues(&pacer, SCATTERED_STEPS); i--) {
        uint32_t vertex = trees->folded[i - 1];
        const TreeVertex *own = &trees->vertices[vertex];
        double change = length_to_parent(trees, vertex) * (own->component_size - 2.0 * own->size);
        totals_of(totals, vertex)[SUM_OF_TERMS] =
            totals_of(totals, own->parent)[SUM_OF_TERMS] + change;
    }
    return !failed(&run->error);
}

static bool score_vertices(Run *run, const ClosenessParameters *parameters, Matrix *graph,
                           Matrix *scores) {
    ClosenessSearch search = {graph, parameters->weighted, .is_harmonic = parameters->harmonic};
    CLEANUP(pivots_free)
    Pivots pivots = {
        .sample = sample_pivots(run, &parameters->graph, parameters->samples, parameters->seed)};
    SCOPED_BUFFER *totals =
        buffer_create(run, (uint64_t)graph->rows * TOTALS_PER_VERTEX, sizeof(double));
    return pivots.sample.vertices && totals && measure_lengths(run, &search) &&
           (search.is_harmonic || fold_pivots(run, graph, &pivots)) &&
           RUN_STEP(total_distances, run, &search, searched_pivots(&pivots), buffer_data(totals)) &&
           unfold_sums(run, &pivots.trees, unfold_distances, &totals) &&
           RUN_STEP(score_closeness, run, &search, pivots.sample, buffer_data(totals),
                    values_of(scores));
}

static Matrix *searched_form(Run *run, const OperationInput *input) {
    const ClosenessParameters *parameters = input->parameters;
    if (parameters->weighted) {
        return real_lengths_form(run, input->matrix, parameters->direction);
    }
    SCOPED_MATRIX *pattern = directed_form(run, input->matrix);
    return followed_form(run, pattern, parameters->direction);
}

static bool run_closeness(Run *run, const OperationInput *input, Result *result) {
    const ClosenessParameters *parameters = input->parameters;
    SCOPED_MATRIX *graph = searched_form(run, input);
    SCOPED_MATRIX *scores = graph ? vector_create(run, TYPE_FP64, graph->rows) : NULL;
    return scores && (graph->rows == 0 || score_vertices(run, parameters, graph, scores)) &&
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
        .vertex_bytes =
            CLOSENESS_VERTEX_BYTES + (parameters->weighted || parameters->harmonic ? 80 : 48),
        .entry_bytes = parameters->weighted ? sizeof(double) : 0,
        .repeats = parameters->weighted ? sources : ceil(sources / CLOSENESS_SOURCES_PER_SEARCH),
        .is_one_sided = parameters->direction == DIRECTION_OUT};
    return algorithm_cost(&parameters->graph, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as `direction` says.", .reads_values = is_weighted),
    PARAMETER(ClosenessParameters, harmonic, PARAMETER_FLAG,
              "Gives the sum of 1 / distance in its place."),
    PARAMETER(ClosenessParameters, weighted, PARAMETER_FLAG, "An edge's length is its weight."),
    DIRECTION_PARAMETER(ClosenessParameters),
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
