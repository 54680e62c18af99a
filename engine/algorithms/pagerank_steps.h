#pragma once

#include "engine/parallel/step.h"

enum {
    SUM_DANGLING, /* The score held by vertices that have no way out. */
    SUM_RESIDUAL, /* The L1 change from the previous scores. */
    SUM_COUNT,
};

/* The views are of dense vectors, in which an absent entry is zero. */
typedef struct {
    bool is_first; /* Start from equal scores, and read neither `received` nor `previous_sums`. */
    Type type;     /* Of `scores`, `shares` and `received`. */
    double damping;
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
