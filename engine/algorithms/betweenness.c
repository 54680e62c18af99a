/* Betweenness centrality, by Brandes' method.
 *
 * From each source, a breadth-first search counts the shortest paths to every vertex. Then, from
 * the deepest level back, each vertex's dependency is gathered from the level below it, which is
 * final by then. A score is the sum of a vertex's dependencies on all other sources.
 *
 * With weights, the distances are found first, and a vertex's level is the most edges of a shortest
 * path to it. */
#include <float.h>
#include <math.h>

#include "engine/algorithms/betweenness_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/pivots.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/call/vertices.h"
#include "engine/cpu/support/parts.h"
#include "engine/matrix/indices.h"

typedef struct {
    Operand graph;
    int64_t samples;
    int64_t seed;
    IdList sources;
    bool normalized;
    bool directed;
    bool weighted;
    bool edges;
} BetweennessParameters;

/* A vertex's sum is over the sources other than itself, so it is scaled from that many to all. */
static double scale_of(const BetweennessParameters *parameters, double vertices,
                       double other_sources) {
    if (vertices <= 2 || other_sources <= 0) {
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

/* Sums of the weights' whole multiples of the quantum are exact in fp64. Two paths tie if they
 * differ by no more than their weights' own rounding, and by far less than any one weight. */
static bool choose_precision(Run *run, Matrix *weights, Type given, PathLengths *lengths) {
    SCOPED_MATRIX *between = without_loops(run, weights);
    double mean = 0;
    Scalar lightest;
    if (!matrix_reduce(run, between, MONOID_MIN, &lightest) ||
        !check_weights(run, weights, "weighted", &mean)) {
        return false;
    }
    if (lightest.as.fp64 == 0) {
        return fail(
            &run->error, STATUS_INVALID,
            "weighted: an edge has weight zero, so the shortest paths over it cannot be "
            "counted; give it a small weight, or leave it out with \"select\": {\"gt\": 0}");
    }
    double longest = 2 * fmax(mean * (double)weights->entries, DBL_MIN);
    if (!isfinite(longest)) {
        return fail(
            &run->error, STATUS_INVALID,
            "weighted: the sum of the weights overflows fp64; scale them down, or leave the "
            "infinite ones out");
    }
    lengths->quantum = ldexp(1, ilogb(longest) + 1 - DBL_MANT_DIG);
    lengths->relative_tolerance = type_is_float(given) ? 4 * DBL_EPSILON : 0;
    lengths->most_tolerance = lightest.as.fp64 / 1024;
    return bucket_width_of(run, weights, &lengths->bucket_width);
}

/* A loop lies on no shortest path, so it need not be removed. */
static Matrix *searched_form(Run *run, const OperationInput *input, PathLengths *lengths) {
    const BetweennessParameters *parameters = input->parameters;
    if (!parameters->weighted) {
        return (parameters->directed ? directed_form : undirected_form)(run, input->matrix);
    }
    SCOPED_MATRIX *weights = real_lengths_form(
        run, input->matrix, parameters->directed ? DIRECTION_OUT : DIRECTION_BOTH);
    return weights && choose_precision(run, weights, input->matrix->type, lengths)
               ? matrix_retain(weights)
               : NULL;
}

/* An edge's sum is over all the sources, and without `directed` over both of its directions. */
static Matrix *scores_of_edges(Run *run, const BetweennessParameters *parameters, uint32_t count,
                               Matrix *sums) {
    double vertices = sums->rows;
    double sources = fmax(count, 1);
    double scale = parameters->normalized ? 1 / (sources * fmax(vertices - 1, 1))
                                          : vertices / sources / (parameters->directed ? 1 : 2);
    SCOPED_MATRIX *factors = matrix_with_iso(run, sums, scalar_fp64(scale));
    SCOPED_MATRIX *scaled = matrix_ewise(run, sums, factors, MULTIPLY_TIMES, false, TYPE_FP64);
    return parameters->directed ? matrix_retain(scaled) : add_transpose(run, scaled, TYPE_FP64);
}

/* The ordered pairs that the edge from a vertex to its parent lies between, in one direction. */
static double pairs_across(const TreeVertex *vertex) {
    return (double)vertex->size * (vertex->component_size - vertex->size);
}

/* A vertex lies on the paths from each of its children's trees to the rest of its component. If it
 * is not a root, the only others are those that come down to those trees from its parent. */
static bool unfold_vertices(Run *run, const Trees *trees, double *sums) {
    Pacer pacer = {run, 0};
    for (uint32_t i = 0; i < trees->folded_count && pacer_continues(&pacer, SCATTERED_STEPS); i++) {
        const TreeVertex *own = &trees->vertices[trees->folded[i]];
        sums[trees->folded[i]] = (own->size - 1.0) * (own->component_size - own->size);
    }
    for (uint32_t i = 0; i < trees->folded_count && pacer_continues(&pacer, SCATTERED_STEPS); i++) {
        const TreeVertex *own = &trees->vertices[trees->folded[i]];
        sums[own->parent] += pairs_across(own) - own->size;
    }
    return !failed(&run->error);
}

static bool unfold_edges(Run *run, const Trees *trees, double *sums) {
    Pacer pacer = {run, 0};
    for (uint32_t i = 0; i < trees->folded_count && pacer_continues(&pacer, SCATTERED_STEPS); i++) {
        const TreeVertex *own = &trees->vertices[trees->folded[i]];
        sums[own->slot] = pairs_across(own);
        sums[view_find(&trees->graph, own->parent, trees->folded[i])] = pairs_across(own);
    }
    return !failed(&run->error);
}

/* Of the dependencies on the pivots, by vertex or by edge. */
static Matrix *sum_over_pivots(Run *run, const DependencySum *search, const Trees *trees) {
    Matrix *graph = search->graph;
    SCOPED_MATRIX *slots = search->by_edge ? matrix_retain(graph)
                                           : matrix_constant(run, 1, graph->rows, scalar_fp64(0));
    SCOPED_BUFFER *sums = slots ? buffer_create(run, slots->entries, sizeof(double)) : NULL;
    if (!sums) {
        return NULL;
    }
    bool is_summed =
        slots->entries == 0 || search->sources.count == 0
            ? run->device->backend->fill(run, buffer_data(sums), 0, buffer_bytes(sums))
            : RUN_STEP(sum_dependencies, run, search, buffer_data(sums)) &&
                  unfold_sums(run, trees, search->by_edge ? unfold_edges : unfold_vertices, &sums);
    return is_summed ? matrix_with_values(run, slots, TYPE_FP64, sums) : NULL;
}

static SearchSources choose_sources(Run *run, const OperationInput *input) {
    const BetweennessParameters *parameters = input->parameters;
    if (!parameters->sources.items) {
        return sample_pivots(run, &parameters->graph, parameters->samples, parameters->seed);
    }
    SearchSources named = {0};
    named.vertices = find_vertices(run, input->ids, parameters->sources, "sources", input->missing,
                                   &named.count);
    return named;
}

static bool run_betweenness(Run *run, const OperationInput *input, Result *result) {
    const BetweennessParameters *parameters = input->parameters;
    CLEANUP(pivots_free) Pivots pivots = {.sample = choose_sources(run, input)};
    uint32_t count = pivots.sample.count;
    PathLengths lengths = {0};
    SCOPED_MATRIX *graph = pivots.sample.vertices ? searched_form(run, input, &lengths) : NULL;
    if (!graph || !fold_pivots(run, graph, &pivots)) {
        return false;
    }
    DependencySum search = {graph, parameters->weighted ? &lengths : NULL, searched_pivots(&pivots),
                            parameters->edges};
    SCOPED_MATRIX *sums = sum_over_pivots(run, &search, &pivots.trees);
    if (!sums) {
        return false;
    }
    SCOPED_MATRIX *scores = parameters->edges
                                ? scores_of_edges(run, parameters, count, sums)
                                : scale_sums(run, parameters, sums, pivots.sample.vertices, count);
    return (parameters->edges ? answer_by_pair : answer_by_vertex)(run, input, scores, result);
}

static bool check_betweenness(const void *arguments, Error *error) {
    const BetweennessParameters *parameters = arguments;
    if (parameters->sources.items && parameters->samples != NOT_GIVEN) {
        return fail(error, STATUS_BAD_FIELD, "sources: give `sources` or `samples`, not both");
    }
    return check_has_sources(parameters->sources, error);
}

static bool is_weighted(const void *arguments) {
    const BetweennessParameters *parameters = arguments;
    return parameters->weighted;
}

static Foresight foresee_betweenness(const void *arguments) {
    const BetweennessParameters *parameters = arguments;
    return (parameters->edges ? foresee_by_pair : foresee_by_vertex)(&parameters->graph, TYPE_FP64);
}

static Cost betweenness_cost(const void *arguments) {
    const BetweennessParameters *parameters = arguments;
    int64_t samples =
        parameters->sources.items ? (int64_t)parameters->sources.count : parameters->samples;
    double walks = parameters->weighted ? 4 : 1;
    CostModel model = {
        .passes = parameters->weighted ? 20 : 6,
        .steps = 1,
        .walks =
            walks * fmin((double)parameters->graph.graph->matrix->rows / GPU_BATCH_VERTICES, 1),
        .vertex_bytes =
            24 + (parameters->weighted ? WEIGHTED_BRANDES_VERTEX_BYTES : BRANDES_VERTEX_BYTES),
        .entry_bytes = (parameters->weighted ? 24 : 0) + (parameters->edges ? 48 : 0),
        .repeats = pivot_count(&parameters->graph, samples)};
    return algorithm_cost(&parameters->graph, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as simple, or directed.", .reads_values = is_weighted),
    PIVOT_PARAMETERS(BetweennessParameters),
    PARAMETER(BetweennessParameters, sources, PARAMETER_VERTICES,
              "In place of `samples`, estimates from these sources. A repeated one counts once."),
    PARAMETER(BetweennessParameters, normalized, PARAMETER_FLAG, "Divides by the number of pairs.",
              DEFAULT(true)),
    PARAMETER(BetweennessParameters, directed, PARAMETER_FLAG,
              "Follows edges forward only, and counts ordered pairs."),
    PARAMETER(BetweennessParameters, weighted, PARAMETER_FLAG,
              "An edge's length is its weight, which must be above zero."),
    PARAMETER(BetweennessParameters, edges, PARAMETER_FLAG,
              "Scores the edges in place of the vertices; the result is a matrix."),
    {0},
};

const Operation OP_BETWEENNESS = {
    .name = "betweenness",
    .summary = "Betweenness centrality, exact unless it has `samples` or `sources`.",
    .gives = "fp64 by vertex, or by edge",
    .complexity = "n + m for each source",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(BetweennessParameters),
    .check = check_betweenness,
    .foresee = foresee_betweenness,
    .cost = betweenness_cost,
    .run = run_betweenness,
};
