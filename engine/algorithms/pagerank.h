/* What PageRank's three methods share: one vector, exact rows for `sources`, and pushed rows. */
#pragma once

#include "engine/algorithms/shared/record.h"
#include "engine/matrix/indices.h"
#include "engine/ops/rows.h"

typedef struct {
    Operand graph;
    double damping;
    double tolerance;
    int64_t max_iterations;
    int64_t iterations;
    bool weighted;
    Operand personalization;
    IdList sources;
    double epsilon;
    KeepPerRow keep_per_row;
    Type type;
    double rounding_tolerance; /* Not a field: see pagerank_note_residual. */
} PagerankParameters;

static inline bool has_exact_iterations(const PagerankParameters *parameters) {
    return parameters->iterations != NOT_GIVEN;
}

/* The graph as the iterations read it. */
typedef struct {
    Matrix *edges;
    Matrix *out_weights; /* Dense. */
} Chain;

typedef struct {
    int64_t iterations;
    double residual;
    bool has_converged;
} Convergence;

/* Takes the latest iteration's residual, and judges it. */
void pagerank_note_residual(const PagerankParameters *settings, Convergence *state,
                            double residual);

/* Of the part of the work that is done, from 0 to 1. */
double pagerank_progress(const PagerankParameters *settings, Convergence state);

/* These give a row for each source, and the worst row's convergence. `settings` have a `tolerance`,
 * and in `max_iterations` the most or the exact count. A pushed chain's weights are fp64. */
Matrix *iterate_rows(Run *run, const PagerankParameters *settings, const Chain *chain,
                     IndexSet sources, Convergence *state);
Matrix *push_rows(Run *run, const PagerankParameters *settings, const Chain *chain,
                  IndexSet sources, Convergence *state);

/* Adds a batch, or fails if the rows so far show that those of all the sources cannot fit. */
bool stack_rows(Run *run, const PagerankParameters *settings, RowStack *stack, Matrix *batch,
                uint32_t sources);

/* With `iterations` as it is expected to be. */
Cost iterated_rows_cost(const PagerankParameters *parameters, double iterations);
Cost pushed_rows_cost(const PagerankParameters *parameters);

/* The most entries of a result whose rows reach so many vertices each. */
double kept_entries(const PagerankParameters *parameters, double reached);

/* The bytes of such an entry: in its batch, and again once the batches are joined. */
static inline double kept_entry_bytes(const PagerankParameters *parameters) {
    return 2.0 * (double)(sizeof(uint32_t) + type_size(parameters->type));
}
