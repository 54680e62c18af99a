/* Building a distributed graph from loose entries that lie in any of the ranks. These are
 * collective, and need a run on the host. */
#pragma once

#include "engine/graph/distributed.h"
#include "engine/matrix/build.h"

/* matrix_build for all the ranks' entries together. It chooses `cuts` that balance them, and
 * returns this rank's rows. The ranks list as many pieces, each of which has entries in one rank at
 * most. The report and any refusal are those of the whole matrix, in every rank. */
Matrix *part_build(Run *run, const BuildShape *shape, Triples *pieces, size_t count, RowCuts *cuts,
                   BuildReport *report);

/* An ordinary graph of the part, in the format that suits the whole, for graph_distribute.
 * `storage` is not a dense format. Passes a NULL part on. */
Graph *part_settle(Run *run, Matrix *part, Ids *row_ids, Ids *col_ids, bool directed,
                   Format storage, bool wide_offsets);
