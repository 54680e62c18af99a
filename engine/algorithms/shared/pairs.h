/* Reading the pairs of vertices that a request names, some of which the graph may lack. */
#pragma once

#include "engine/algorithms/shared/record.h"

/* A shared, compressed pattern with an entry for each pair of ids. It is built on the host whatever
 * the run's device. */
Matrix *pattern_of_pairs(Run *run, Ids *ids, IdList pairs, const char *field, Missing missing);
