/* What eigenvector, katz and hits share: repeated products of the graph with a vector. */
#pragma once

#include "engine/algorithms/shared/record.h"
#include "engine/algorithms/spectral_steps.h"

/* The struct of each starts with this. */
typedef struct {
    Operand graph;
    bool weighted;
    double tolerance;
    int64_t max_iterations;
} SpectralParameters;

ParameterTest spectral_is_weighted;

#define SPECTRAL_PARAMETERS                                                                        \
    GRAPH_PARAMETER("Read as directed.", .reads_values = spectral_is_weighted),                    \
        PARAMETER(SpectralParameters, weighted, PARAMETER_FLAG,                                    \
                  "An edge counts as its weight, in place of 1."),                                 \
        PARAMETER(SpectralParameters, tolerance, PARAMETER_REAL,                                   \
                  "Stops once `residual` is no more than this.", DEFAULT(1e-10), AT_LEAST(0)),     \
        PARAMETER(SpectralParameters, max_iterations, PARAMETER_INTEGER,                           \
                  "Stops here, and gives the scores as they are. Without it, the job is refused "  \
                  "once 1000 iterations no longer divide `residual` by 4.",                        \
                  AT_LEAST(1))

#define SPECTRAL_OUTPUTS                                                                           \
    {"iterations", OUTPUT_INTEGER, .help = "The iterations that ran."},                            \
        {"converged", OUTPUT_FLAG, .help = "Whether `residual` is within the tolerance."}, {       \
        "residual", OUTPUT_NUMBER,                                                                 \
            .help = "How far the scores are from solving their equation, over their length (L2)."  \
    }

Cost spectral_cost(const SpectralParameters *parameters, double products_per_iteration);

/* A full fp64 vector, and what was summed while it was made. */
typedef struct {
    Matrix *vector;
    BlendSums sums;
} Blend;

static inline void blend_free(Blend *blend) {
    matrix_release(blend->vector);
}

#define SCOPED_BLEND CLEANUP(blend_free) Blend

/* Replaces a blend by the sum of up to three terms, among which its own vector may be. The first
 * has at least one entry, or is NULL because the run has failed. */
bool blend_terms(Run *run, Blend *blend, const BlendTerm terms[BLEND_TERMS]);

#define BLEND(run, blend, ...) blend_terms(run, blend, (const BlendTerm[BLEND_TERMS]){__VA_ARGS__})

typedef struct {
    const SpectralParameters *parameters;
    Matrix *edges;
    double mean_weight;
    int64_t iterations;
    double residual;
    double least_residual;
    double residual_to_beat; /* The least when this stretch of iterations began. */
} SpectralSearch;

bool spectral_begin(Run *run, const OperationInput *input, SpectralSearch *search);
void spectral_free(SpectralSearch *search);

#define SCOPED_SPECTRAL_SEARCH CLEANUP(spectral_free) SpectralSearch

/* For each vertex, `factor` times the sum of x over the edges into it, or else out of it. */
bool sum_over_edges(Run *run, const SpectralSearch *search, Matrix *x, bool incoming, double factor,
                    Blend *sums);

/* Takes the scores' residual. Counts and allows another iteration if that is too large, and there
 * is one left. */
bool spectral_goes_on(Run *run, SpectralSearch *search, double residual);

/* Refuses scores that have not converged, unless the request set a bound, and adds the scalars. */
bool spectral_report(Run *run, const SpectralSearch *search, Result *result);

typedef bool SymmetricProduct(Run *run, const SpectralSearch *search, Matrix *x, Blend *product);

/* The eigenvector of the largest eigenvalue of a symmetric matrix with no negative entry. It has
 * length 1, and among several it is the nearest to equal scores. */
Matrix *leading_eigenvector(Run *run, SpectralSearch *search, SymmetricProduct *multiply);

/* Of length 1. */
Matrix *equal_scores(Run *run, uint32_t vertices);
