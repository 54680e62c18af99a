/* What closeness and betweenness share: a search from every vertex, or from a sample of pivots. */
#pragma once

#include "engine/algorithms/shared/direction.h"
#include "engine/algorithms/shared/trees.h"

/* The rows for members `int64_t samples` and `int64_t seed`. */
#define PIVOT_PARAMETERS(type)                                                                     \
    PARAMETER(type, samples, PARAMETER_INTEGER,                                                    \
              "Estimates from this many sources. By default all, and n or more is exact.",         \
              AT_LEAST(1)),                                                                        \
        PARAMETER(type, seed, PARAMETER_INTEGER, "Chooses the same sources on every back end.",    \
                  DEFAULT(0))

uint32_t pivot_count(const Operand *graph, int64_t samples);

typedef struct {
    SearchSources sample;
    Trees trees; /* Zeros, unless they are folded. */
} Pivots;

/* Its vertices are NULL if it fails. */
SearchSources sample_pivots(Run *run, const Operand *graph, int64_t samples, int64_t seed);

/* Folds the trees, if the sample is all of an undirected graph. */
bool fold_pivots(Run *run, Matrix *graph, Pivots *pivots);
void pivots_free(Pivots *pivots);

static inline SearchSources searched_pivots(const Pivots *pivots) {
    return pivots->trees.folded_count > 0 ? pivots->trees.roots : pivots->sample;
}

/* The searches from the roots leave some fp64 sums on the run's device. `unfold` makes a copy of
 * them on the host what searches from every vertex would have, and that takes their place. */
typedef bool Unfold(Run *run, const Trees *trees, double *sums);
bool unfold_sums(Run *run, const Trees *trees, Unfold *unfold, Buffer **sums);

/* A followed_form in fp64. Fails if a weight is negative or NaN. */
Matrix *real_lengths_form(Run *run, Matrix *matrix, EdgeDirection direction);
