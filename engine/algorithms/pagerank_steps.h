#pragma once

#include "engine/parallel/step.h"

enum {
    SUM_DANGLING, /* The score held by vertices that have no way out. */
    SUM_RESIDUAL, /* The L1 change from the previous scores. */
    SUM_COUNT,
};

/* The views are of dense vectors, in which an absent entry is zero. They, `scores` and `shares` may
 * be of only some of the vertices, and then so are the sums. */
typedef struct {
    bool is_first; /* Start from equal scores, and read neither `received` nor `previous_sums`. */
    Type type;     /* Of `scores`, `shares` and `received`. */
    double damping;
    double equal_score;
    View received;    /* The sum of the shares that came along each vertex's edges. */
    View out_weights; /* Degrees, or sums of weights in `type`. */
    View teleport;
    double teleport_scale; /* Makes `teleport` sum to 1. */
    const double *previous_sums;
    double *sums;
    void *scores; /* Updated in place. */
    void *shares; /* Each score divided by its vertex's out-weight. */
} ScoreUpdate;

DECLARE_STEP(update_scores, Run *run, const ScoreUpdate *update);

typedef struct {
    double dangling;
    double residual;
} ColumnSums;

/* A batch of sources, each with a column. */
typedef struct {
    double damping;
    const uint32_t *sources;
    Matrix *out_weights; /* A dense fp64 vector. */
    /* Private, full, and fp32 or fp64: each score divided by its vertex's out-weight, if that is
     * above zero. */
    Matrix *shares;
    ColumnSums *sums;
    bool measures; /* The residuals are wanted. */
} ColumnUpdate;

/* The first puts each column's whole score on its source. The last turns the shares into scores. */
DECLARE_STEP(start_columns, Run *run, const ColumnUpdate *update);
DECLARE_STEP(update_columns, Run *run, const ColumnUpdate *update, Matrix *received);
DECLARE_STEP(finish_columns, Run *run, const ColumnUpdate *update);

/* The steps of a push take compressed fp64 matrices with a row for each source, and write a value
 * for each of their slots. */
typedef struct {
    double damping;
    double threshold;    /* The residual that may stay, for each unit of out-weight. */
    Matrix *out_weights; /* A dense fp64 vector. */
} PushRule;

/* Each residual goes to one of the arrays, and the other gets zero. */
DECLARE_STEP(split_residuals, Run *run, const PushRule *rule, Matrix *residuals, double *due,
             double *rest);

/* What goes along each unit of weight. *terms, on the host, is how many edges that takes. */
DECLARE_STEP(share_residuals, Run *run, const PushRule *rule, Matrix *due, Matrix *edges,
             double *shares, uint64_t *terms);

DECLARE_STEP(score_arrivals, Run *run, const PushRule *rule, Matrix *arrived, double *scores);
