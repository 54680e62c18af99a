/* Communities and groups are named by numbers below the count of vertices. */
#pragma once

#include "engine/parallel/step.h"

/* The graph at one level: a Network's, or one whose vertices are the groups of the level below.
 * Its loops are not read. */
typedef struct {
    Matrix *links;
    const uint64_t *strengths;
    uint64_t total;
    double resolution;
    uint64_t seed;
    double progress; /* The job's, when the level starts. */
    double share;    /* Of the job, that the level stands for. */
} Level;

DECLARE_STEP(number_vertices, Run *run, uint64_t count, uint32_t *numbers);

/* Moves vertices to better communities until little is gained. Unless `groups` is NULL, it then
 * divides each community into connected groups. */
DECLARE_STEP(move_and_refine, Run *run, const Level *level, uint32_t *communities,
             uint32_t *groups);

/* Names the same groups from 0 with no gaps. `count` is on the host. */
DECLARE_STEP(number_groups, Run *run, uint32_t vertices, const uint32_t *groups, uint32_t *numbers,
             uint32_t *count);

/* The strength and the community of each of `count` numbered groups. */
DECLARE_STEP(describe_groups, Run *run, const Level *level, const uint32_t *communities,
             const uint32_t *numbers, uint32_t count, uint64_t *group_strengths,
             uint32_t *group_communities);

/* Fills in `between`, an empty sparse matrix with a row for each numbered group, with the sums of
 * the links between different groups. */
DECLARE_STEP(sum_links, Run *run, Matrix *links, const uint32_t *numbers, Matrix *between);

/* Gives each vertex its group's label. `labels` may be `numbers`. */
DECLARE_STEP(follow_groups, Run *run, uint32_t vertices, const uint32_t *numbers,
             const uint32_t *group_labels, uint32_t *labels);

typedef struct {
    uint64_t count;
    uint64_t largest;
} CommunitySizes;

/* Splits each community into its connected parts, labelled by their smallest vertices. `sizes` is
 * on the host. */
DECLARE_STEP(split_communities, Run *run, Matrix *links, uint32_t *communities,
             CommunitySizes *sizes);
