#pragma once

#include "engine/backend/registry.h"
#include "engine/parallel/step.h"

typedef enum {
    SIMILARITY_JACCARD,
    SIMILARITY_OVERLAP,
    SIMILARITY_SORENSEN,
    SIMILARITY_COSINE,
    SIMILARITY_ADAMIC_ADAR,
    SIMILARITY_COMMON,
    SIMILARITY_COUNT,
} SimilarityMetric;

enum { MOST_HUBS = 8 };

/* The few neighbours that a great many vertices have, each with a bit. The arrays are by vertex. */
typedef struct {
    uint32_t count;
    uint32_t rows[MOST_HUBS];    /* Of the transpose. */
    uint32_t lengths[MOST_HUBS]; /* Of those rows. */
    double worths[MOST_HUBS];    /* What sharing each adds to a pair's sum. */
    uint8_t *joined;             /* The hubs that the vertex has. */
    uint8_t *left_out;           /* Those whose rows leave it out: all of them, or none. */
    double *weights;             /* For one hub with weights: that of the vertex's edge. Or NULL. */
} HubSet;

typedef struct {
    SimilarityMetric metric; /* SIMILARITY_COMMON leaves a sum as it is. */
    bool is_cosine;          /* Of a sum: rounding must not take it past 1. */
    Matrix *sizes;           /* Each vertex's count of neighbours, full and int32. */
    HubSet hubs;
    uint32_t first_row;
    const uint32_t *vertices; /* The vertex of each row, from `first_row`. NULL if it is the row. */
    double own_score;         /* Of a vertex with itself. */
} PairScoring;

/* For each slot of a compressed int32 or fp64 matrix of sums over shared neighbours. */
DECLARE_STEP(score_pairs, Run *run, const PairScoring *scoring, Matrix *sums, double *scores);

/* For each slot of a sparse one, false only if it is not among its row's best. */
DECLARE_STEP(mark_contenders, Run *run, const PairScoring *scoring, Matrix *sums, KeepPerRow keep,
             bool *contends);

/* Fills in the hubs' arrays, with every vertex left out. A vertex's group is its `joined`, and
 * within a group a lower key never gives a lower score. */
DECLARE_STEP(group_by_hubs, Run *run, const HubSet *hubs, Matrix *transpose, Matrix *sizes,
             int32_t *groups, double *keys);

/* The vertices in the columns of a compressed matrix are no longer left out. */
DECLARE_STEP(take_back, Run *run, const HubSet *hubs, Matrix *chosen);

/* For each slot of the transpose, whether it stays. */
DECLARE_STEP(mark_staying, Run *run, const HubSet *hubs, Matrix *transpose, bool *stays);

/* For each vertex, how many of its links lead to those that a hub's row still has. */
DECLARE_STEP(count_links_to_staying, Run *run, const HubSet *hubs, Matrix *links, double *counts);
