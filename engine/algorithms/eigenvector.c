/* Eigenvector centrality: a vertex's score is in proportion to the sum over the edges into it. */
#include <math.h>

#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/spectral.h"

static bool multiply_by_graph(Run *run, const SpectralSearch *search, Matrix *x, Blend *product) {
    return sum_over_edges(run, search, x, true, 1 / search->mean_weight, product);
}

/* For a directed graph. A whole step could go round its cycles for ever. */
static Matrix *iterate_powers(Run *run, SpectralSearch *search) {
    const double step = 0.75;
    SCOPED_BLEND x = {.vector = equal_scores(run, search->edges->rows)};
    SCOPED_BLEND change = {0};
    while (search->edges->entries > 0 && multiply_by_graph(run, search, x.vector, &change)) {
        double length = sqrt(change.sums.squares);
        if (length == 0) { /* No score is on a vertex with a way out. */
            search->residual = 0;
            break;
        }
        if (!BLEND(run, &change, {1 / length, change.vector}, {-1, x.vector}) ||
            !spectral_goes_on(run, search, sqrt(change.sums.squares)) ||
            !BLEND(run, &x, {1, x.vector}, {step, change.vector}) ||
            !BLEND(run, &x, {1 / sqrt(x.sums.squares), x.vector})) {
            break;
        }
    }
    return failed(&run->error) ? NULL : matrix_retain(x.vector);
}

static bool run_eigenvector(Run *run, const OperationInput *input, Result *result) {
    SCOPED_SPECTRAL_SEARCH search = {0};
    if (!spectral_begin(run, input, &search)) {
        return false;
    }
    SCOPED_MATRIX *scores = search.edges->symmetric
                                ? leading_eigenvector(run, &search, multiply_by_graph)
                                : iterate_powers(run, &search);
    return scores && spectral_report(run, &search, result) &&
           answer_by_vertex(run, input, scores, result);
}

static Cost eigenvector_cost(const void *parameters) {
    return spectral_cost(parameters, 1);
}

static const Parameter PARAMETERS[] = {SPECTRAL_PARAMETERS, {0}};
static const Output OUTPUTS[] = {SPECTRAL_OUTPUTS, {0}};

const Operation OP_EIGENVECTOR = {
    .name = "eigenvector",
    .summary = "Eigenvector centrality: scores whose squares sum to 1.",
    .gives = "fp64 by vertex",
    .complexity = "n + m an iteration",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(SpectralParameters),
    .outputs = OUTPUTS,
    .sharding = always_split,
    .foresee = foresee_scores,
    .cost = eigenvector_cost,
    .runs_on_parts = always,
    .run = run_eigenvector,
};
