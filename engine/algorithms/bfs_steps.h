#pragma once

#include "engine/parallel/step.h"

enum { SEARCH_WIDTH = 64, UNREACHED_DEPTH = -1 };

/* Breadth-first searches that advance together. */
typedef struct {
    Matrix *forward;       /* Or NULL, for one source in a graph of which this run has a part. */
    Matrix *backward;      /* The transpose, or NULL to search forward only. */
    uint32_t first_vertex; /* That of the first row of `backward`. */
    uint32_t vertices;
    uint32_t sources[SEARCH_WIDTH]; /* Distinct. */
    uint32_t source_count;          /* At least 1. */
    int32_t max_depth;
    /* Results, with a row for each source. */
    uint8_t *reached;
    int32_t *depths; /* UNREACHED_DEPTH where not reached. */
} LevelSearch;

/* Adds the slots that it reaches to *entries, which is on the host. */
DECLARE_STEP(breadth_first, Run *run, const LevelSearch *search, uint64_t *entries);

/* For each vertex that a finished search reached from its `row`th source, the smallest one a level
 * above it with an edge to it. The source is its own parent. */
DECLARE_STEP(choose_parents, Run *run, const LevelSearch *search, uint32_t row, uint32_t *parents);
