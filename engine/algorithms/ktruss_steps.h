#pragma once

#include "engine/parallel/step.h"

/* Removing the edges that lie in too few triangles, and then those that this leaves with too few.
 * An edge is known by its slot in `support`. */
typedef struct {
    Matrix *simple;
    Matrix *support; /* The triangles of each edge below the diagonal that has any; int32. */
    int32_t least;
    int32_t *remaining; /* For each edge: its support at the end, below `least` if removed. */
} EdgePeeling;

/* Of at most INT32_MAX edges. If it stops because counting afresh is quicker, it clears *is_exact,
 * which is on the host, and the remaining support is only an upper bound. */
DECLARE_STEP(peel_edges, Run *run, const EdgePeeling *peeling, bool *is_exact);
