#pragma once

#include "engine/parallel/step.h"

enum { SEARCH_WIDTH = 64, UNREACHED_DEPTH = -1 };

/* Breadth-first searches that advance together. */
typedef struct {
    Matrix *forward;
    Matrix *backward; /* The transpose, or NULL to search forward only. */
    /* For one source: `forward` is this run's OwnRows, from `first_vertex`. So is `backward`, if
     * the graph is symmetric. */
    bool is_part;
    uint32_t first_vertex;
    uint32_t vertices;
    uint32_t sources[SEARCH_WIDTH]; /* Distinct. */
    uint32_t source_count;          /* At least 1. */
    int32_t max_depth;
    /* Results, with a row for each source. */
    uint8_t *reached;
    int32_t *depths; /* UNREACHED_DEPTH where not reached. */
} LevelSearch;

static inline void search_own_rows(LevelSearch *search, const OwnRows *rows) {
    search->forward = rows->matrix;
    search->backward = rows->is_symmetric ? rows->matrix : NULL;
    search->is_part = true;
    search->first_vertex = rows->first;
}

/* Adds the slots that it reaches to *entries, which is on the host. */
DECLARE_STEP(breadth_first, Run *run, const LevelSearch *search, uint64_t *entries);

/* For each vertex that a finished search reached from its `row`th source, the smallest one a level
 * above it with an edge to it. The source is its own parent. */
DECLARE_STEP(choose_parents, Run *run, const LevelSearch *search, uint32_t row, uint32_t *parents);
