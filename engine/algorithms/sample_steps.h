#pragma once

#include "engine/parallel/step.h"

/* The most edges of a row that `pick_edges` takes, since its time grows with their square. */
enum { MOST_PICKS = 64 };

/* The vertices whose edges one hop samples. They are distinct, and in no order. */
typedef struct {
    Buffer *vertices;
    uint32_t count;
} HopStarts;

/* Of the `count` listed vertices, those whose bit in `reached` it is the first to set. The caller
 * releases their buffer. */
DECLARE_STEP(reach_vertices, Run *run, Buffer *listed, uint64_t count, uint32_t *reached,
             HopStarts *starts);

/* These two fill in `rows`, a private sparse matrix with no components and a row for each start.
 * The first gives each row up to `fanout` of its vertex's edges, all being equally likely. */
DECLARE_STEP(pick_edges, Run *run, Matrix *edges, HopStarts starts, uint32_t fanout, uint64_t seed,
             Matrix *rows);

/* The second gives it them all. If `rows` is fp64, their values are lots: a row's k least are a
 * sample of k, drawn in turn by weight. */
DECLARE_STEP(list_edges, Run *run, Matrix *edges, HopStarts starts, uint64_t seed, Matrix *rows);
