/* Breadth-first search of a graph that is streamed. */
#pragma once

#include "engine/algorithms/shared/traversal.h"

/* Fills in the traversal's rows. `backward` is the transpose of `forward`. */
bool search_in_panels(Run *run, Matrix *forward, Matrix *backward, int32_t max_depth,
                      Traversal *traversal);
