#pragma once

#include "engine/graph/graph.h"
#include "engine/matrix/generator.h"

/* Generates on the run's device. The graph is kept on the host. */
Graph *graph_generate(Run *run, const Generator *generator, Format storage, bool wide_offsets);

/* Collective, on the host. The same graph, distributed: each rank draws some of the edges. The
 * generator has been checked. */
Graph *graph_generate_parts(Run *run, const Generator *generator, Format storage,
                            bool wide_offsets);
