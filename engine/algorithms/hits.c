/* Kleinberg's hubs and authorities. The authorities are the leading eigenvector of A' A, and the
 * hubs are A times that. */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/spectral.h"

static const Output OUTPUTS[] = {
    {"hubs", OUTPUT_NUMBER_COLUMN, .help = "Each vertex's score as a hub.", .heading = "hub"},
    SPECTRAL_OUTPUTS,
    {0},
};

static bool multiply_there_and_back(Run *run, const SpectralSearch *search, Matrix *x,
                                    Blend *product) {
    double factor = 1 / search->mean_weight;
    return sum_over_edges(run, search, x, false, factor, product) &&
           sum_over_edges(run, search, product->vector, true, factor, product);
}

/* Scores that are all zero become equal. */
static Matrix *summing_to_one(Run *run, Matrix *scores) {
    if (!scores || scores->cols == 0) {
        return matrix_retain(scores);
    }
    SCOPED_MATRIX *ones = matrix_constant(run, 1, scores->cols, scalar_fp64(1));
    SCOPED_BLEND scaled = {0};
    if (!BLEND(run, &scaled, {1, ones}, {0, scores})) {
        return NULL;
    }
    double sum = scaled.sums.dots[1];
    BlendTerm term = sum > 0 ? (BlendTerm){1 / sum, scores} : (BlendTerm){1.0 / ones->cols, ones};
    return BLEND(run, &scaled, term) ? matrix_retain(scaled.vector) : NULL;
}

static Matrix *hubs_of(Run *run, const SpectralSearch *search, Matrix *authorities) {
    if (!authorities || authorities->cols == 0) {
        return matrix_retain(authorities);
    }
    SCOPED_BLEND sums = {0};
    return sum_over_edges(run, search, authorities, false, 1 / search->mean_weight, &sums)
               ? summing_to_one(run, sums.vector)
               : NULL;
}

static bool run_hits(Run *run, const OperationInput *input, Result *result) {
    SCOPED_SPECTRAL_SEARCH search = {0};
    if (!spectral_begin(run, input, &search)) {
        return false;
    }
    SCOPED_MATRIX *leading = leading_eigenvector(run, &search, multiply_there_and_back);
    SCOPED_MATRIX *authorities = summing_to_one(run, leading);
    SCOPED_MATRIX *hubs = hubs_of(run, &search, authorities);
    return hubs && spectral_report(run, &search, result) &&
           result_add_column(run, result, &OUTPUTS[0], hubs) &&
           answer_by_vertex(run, input, authorities, result);
}

static Cost hits_cost(const void *parameters) {
    return spectral_cost(parameters, 2);
}

static const Parameter PARAMETERS[] = {SPECTRAL_PARAMETERS, {0}};

const Operation OP_HITS = {
    .name = "hits",
    .summary = "HITS: each vertex's score as an authority and as a hub. Each kind sums to 1.",
    .gives = "fp64 by vertex, with `hubs`",
    .complexity = "n + m an iteration",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(SpectralParameters),
    .outputs = OUTPUTS,
    .sharding = always_split,
    .foresee = foresee_scores,
    .cost = hits_cost,
    .runs_on_parts = always,
    .run = run_hits,
};
