/* Katz centrality, x = alpha A' x + beta, summed as a series with a term for each length of walk.
 * The next term is the residual. */
#include <math.h>

#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/spectral.h"

typedef struct {
    SpectralParameters spectral;
    double alpha;
    Operand beta;
    bool normalized;
} KatzParameters;

static Matrix *first_term(Run *run, const OperationInput *input) {
    const KatzParameters *parameters = input->parameters;
    if (parameters->beta.kind == OPERAND_NONE) {
        return matrix_constant(run, 1, input->ids->count, scalar_fp64(1));
    }
    SCOPED_MATRIX *given = operand_vector(run, &parameters->beta, "beta", input->ids, TYPE_FP64);
    SCOPED_MATRIX *reals = matrix_cast(run, given, TYPE_FP64);
    return matrix_as_dense(run, reals);
}

static bool fail_diverging(Run *run, double alpha, double growth) {
    return fail(&run->error, STATUS_INVALID,
                "alpha: with %g the scores do not converge; it must be below 1 over the graph's "
                "largest eigenvalue, which puts the limit near %.3g",
                alpha, alpha / growth);
}

/* In a directed graph the terms may grow for a while and still die out. In an undirected one their
 * growth only rises, and a few of them show its limit. */
static bool is_sure_to_diverge(const SpectralSearch *search, double growth) {
    const int64_t enough_terms = 30;
    return search->edges->symmetric && growth > 1 && search->iterations >= enough_terms;
}

static bool sum_series(Run *run, const KatzParameters *parameters, SpectralSearch *search,
                       Blend *scores) {
    bool has_own_bound = parameters->spectral.max_iterations != NOT_GIVEN;
    SCOPED_BLEND term = {matrix_retain(scores->vector), scores->sums};
    double growth = 1;
    while (term.sums.squares > 0 && (has_own_bound || !is_sure_to_diverge(search, growth))) {
        double last_squares = term.sums.squares;
        if (!sum_over_edges(run, search, term.vector, true, parameters->alpha, &term)) {
            return false;
        }
        if (!isfinite(term.sums.squares + scores->sums.squares)) {
            return growth > 1 ? fail_diverging(run, parameters->alpha, growth)
                              : fail(&run->error, STATUS_INVALID,
                                     "alpha: with %g the scores overflow fp64; lower it, or scale "
                                     "the weights down",
                                     parameters->alpha);
        }
        growth = sqrt(term.sums.squares / last_squares);
        if (!spectral_goes_on(run, search, sqrt(term.sums.squares / scores->sums.squares)) ||
            !BLEND(run, scores, {1, scores->vector}, {1, term.vector})) {
            break;
        }
    }
    bool diverges = growth >= 1 && search->residual > parameters->spectral.tolerance;
    return !failed(&run->error) &&
           (has_own_bound || !diverges || fail_diverging(run, parameters->alpha, growth));
}

static Matrix *katz_scores(Run *run, const OperationInput *input, SpectralSearch *search) {
    const KatzParameters *parameters = input->parameters;
    SCOPED_MATRIX *beta = first_term(run, input);
    if (!beta || beta->cols == 0) {
        return matrix_retain(beta);
    }
    SCOPED_BLEND scores = {0};
    if (!BLEND(run, &scores, {1, beta})) {
        return NULL;
    }
    if (!isnormal(scores.sums.squares)) {
        fail(&run->error, STATUS_INVALID,
             "beta: the squares of its values must have a finite sum above zero, not %g",
             scores.sums.squares);
        return NULL;
    }
    if (!sum_series(run, parameters, search, &scores)) {
        return NULL;
    }
    return parameters->normalized
               ? vector_scale(run, scores.vector, scalar_fp64(1 / sqrt(scores.sums.squares)))
               : matrix_retain(scores.vector);
}

static bool run_katz(Run *run, const OperationInput *input, Result *result) {
    SCOPED_SPECTRAL_SEARCH search = {0};
    SCOPED_MATRIX *scores =
        spectral_begin(run, input, &search) ? katz_scores(run, input, &search) : NULL;
    return scores && spectral_report(run, &search, result) &&
           answer_by_vertex(run, input, scores, result);
}

static Cost katz_cost(const void *parameters) {
    return spectral_cost(parameters, 1);
}

static const Parameter PARAMETERS[] = {
    SPECTRAL_PARAMETERS,
    PARAMETER(KatzParameters, alpha, PARAMETER_REAL, "What each edge multiplies a walk's worth by.",
              DEFAULT(0.1), AT_LEAST(0)),
    PARAMETER(KatzParameters, beta, PARAMETER_VECTOR,
              "What each vertex has to begin with: a number or a vector, in which absent vertices "
              "get 0. By default 1.",
              .reads_values = always),
    PARAMETER(KatzParameters, normalized, PARAMETER_FLAG,
              "Scales the scores so that their squares sum to 1.", DEFAULT(true)),
    {0},
};

static const Output OUTPUTS[] = {SPECTRAL_OUTPUTS, {0}};

const Operation OP_KATZ = {
    .name = "katz",
    .summary = "Katz centrality: the walks into each vertex, with longer ones counting for less.",
    .gives = "fp64 by vertex",
    .complexity = "n + m an iteration",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(KatzParameters),
    .outputs = OUTPUTS,
    .sharding = always_split,
    .foresee = foresee_scores,
    .cost = katz_cost,
    .runs_on_parts = always,
    .run = run_katz,
};
