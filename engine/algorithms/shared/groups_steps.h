/* Steps for groups of vertices. `labels` are vertices, the same for all of a group.
 * `links` and `strengths` are as in groups.h. */
#pragma once

#include "engine/parallel/step.h"

/* Each group's size at its label, where `is_label` is 1. `count` is on the host. */
DECLARE_STEP(count_members, Run *run, const uint32_t *labels, uint32_t vertices, uint8_t *is_label,
             uint64_t *sizes, uint64_t *count);

/* Labels the vertices that have equal values in a full vector of int64 or fp64. */
DECLARE_STEP(label_by_value, Run *run, Matrix *vector, uint32_t *labels);

/* fp64 weights, of which `greatest` is finite and above 0, as whole numbers in the same proportion.
 * Each is rounded up, and they add up to about 2^60. */
DECLARE_STEP(scale_weights, Run *run, Matrix *weights, double greatest, bool doubles_loops,
             uint64_t *scaled);

/* `total` is on the host. */
DECLARE_STEP(sum_strengths, Run *run, Matrix *links, uint64_t *strengths, uint64_t *total);

typedef struct {
    double inside;   /* The part of the weight that lies within groups. */
    double expected; /* The part that would by chance. */
} GroupShares;

/* `total` is above 0, and `shares` is on the host. */
DECLARE_STEP(measure_groups, Run *run, Matrix *links, const uint64_t *strengths, uint64_t total,
             const uint32_t *labels, GroupShares *shares);
