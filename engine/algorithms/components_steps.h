#pragma once

#include "engine/parallel/step.h"

typedef struct {
    uint64_t count;
    uint64_t largest;
} ComponentSizes;

/* Labels each vertex with the smallest one in its component. `sizes` is on the host. */
DECLARE_STEP(weak_components, Run *run, Matrix *pattern, uint32_t *labels, ComponentSizes *sizes);

/* Of any such labels. */
DECLARE_STEP(measure_components, Run *run, const uint32_t *labels, uint32_t vertices,
             ComponentSizes *sizes);
