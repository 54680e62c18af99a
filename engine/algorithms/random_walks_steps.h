#pragma once

#include "engine/parallel/step.h"

typedef struct {
    Matrix *edges;
    Buffer *shares;  /* From sum_shares, or NULL if a row's edges are equally likely. */
    Buffer *sources; /* NULL for every vertex. */
    uint32_t per_source;
    uint64_t seed;
    /* node2vec's factors for a step back to the last vertex, and for one to a vertex that the last
     * has no edge to. Any other step's is 1. */
    double back_bias;
    double away_bias;
    double tries; /* How many candidates a step may be expected to draw, at worst. */
} RandomWalks;

/* Scales each row's weights, which are above zero, to integers. `shares` gets the sum of those
 * before each slot, and then the total. The sums may wrap, but no row's does. */
DECLARE_STEP(sum_shares, Run *run, Matrix *weights, uint64_t *shares);

/* Fills in a private int32 bitmap with a row for each walk, and counts its entries. */
DECLARE_STEP(take_walks, Run *run, const RandomWalks *walks, Matrix *paths);
