#pragma once

#include "engine/parallel/step.h"

/* `links` is a dense int64 vector: the ordered pairs of a vertex's neighbours that an edge joins.
 */
DECLARE_STEP(clustering_coefficients, Run *run, Matrix *simple, Matrix *links,
             double *coefficients);
