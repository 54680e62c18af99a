#pragma once

#include "engine/ops/panels.h"
#include "engine/parallel/step.h"

typedef struct {
    uint64_t count;
    uint64_t largest;
} ComponentSizes;

/* Labels each vertex with the smallest one in its component. `sizes` is on the host. */
DECLARE_STEP(weak_components, Run *run, Matrix *pattern, uint32_t *labels, ComponentSizes *sizes);

/* The same for a graph of which each run has some rows. */
DECLARE_STEP(weak_components_in_parts, Run *run, const OwnRows *part, uint32_t *labels,
             ComponentSizes *sizes);

/* The same for a graph that is streamed: a tree for each vertex, every panel's edges, and then the
 * labels. In a symmetric graph one direction of each edge is enough. */
DECLARE_STEP(plant_forest, Run *run, uint32_t *labels, uint32_t vertices);
DECLARE_STEP(join_panel, Run *run, const Panel *panel, bool is_symmetric, uint32_t *labels);
DECLARE_STEP(flatten_forest, Run *run, uint32_t *labels, uint32_t vertices);

/* Of any such labels. */
DECLARE_STEP(measure_components, Run *run, const uint32_t *labels, uint32_t vertices,
             ComponentSizes *sizes);
