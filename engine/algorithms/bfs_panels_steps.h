#pragma once

#include "engine/ops/panels.h"
#include "engine/parallel/step.h"

/* One source's search, whose frontier is at `depth`. */
typedef struct {
    int32_t *depths;
    uint32_t *parents; /* Or NULL. */
    int32_t depth;
    bool pulls; /* The panels are of the transpose. */
} PanelSearch;

DECLARE_STEP(seed_level, Run *run, PanelSearch level, uint32_t vertices, uint32_t source);

/* Some vertices whose rows are not empty, in order. */
typedef struct {
    Buffer *vertices;
    uint64_t count;
    uint64_t edges;
} VertexRows;

/* It reads only the graph's offsets. */
DECLARE_STEP(list_at_depth, Run *run, Matrix *graph, const int32_t *depths, int32_t depth,
             VertexRows *rows);

/* Follows the panel's edges that leave the frontier. */
DECLARE_STEP(extend_level, Run *run, const Panel *panel, PanelSearch level);

/* As choose_parents, among the edges of a panel of the graph. */
DECLARE_STEP(offer_parents, Run *run, const Panel *panel, PanelSearch level);

/* Adds those that it marks to *entries, which is on the host. */
DECLARE_STEP(mark_reached, Run *run, const int32_t *depths, uint32_t vertices, uint8_t *reached,
             uint64_t *entries);
