#pragma once

#include "engine/parallel/step.h"

/* A distance is the bits of an int64, or of a double if the weights are floats. Neither is ever
 * negative, so both order as unsigned integers. An integer sum that overflows reads as negative. */
typedef struct {
    Matrix *weights; /* Integers or floats. None is negative or NaN. */
    bool is_part;    /* They are this run's OwnRows, from `first_vertex`. */
    uint32_t first_vertex;
    uint32_t source;
    double bucket_width; /* The narrowest range of distances that is worth a round of its own. */
    uint8_t *reached;
    uint64_t *distances;
} PathSearch;

/* Adds the vertices that it reaches to *entries, which is on the host. */
DECLARE_STEP(shortest_paths, Run *run, const PathSearch *search, uint64_t *entries);

/* For each entry, whether it lies on a shortest path of the finished search. */
DECLARE_STEP(mark_tight_edges, Run *run, const PathSearch *search, bool *tight);

/* The values of `count` entries, chosen at random. `sample` is on the host. */
DECLARE_STEP(sample_weights, Run *run, Matrix *weights, uint32_t count, double *sample);
