/* From batches of indices to a graph, in one process or in all that hold some. */
#pragma once

#include "engine/io/loader/loader.h"

typedef struct {
    BuildShape shape;
    bool directed;
    bool weighted;
    bool counts_repeats; /* Each entry weighs 1. */
    bool in_two_steps;   /* Repeats are merged first, and u-v with v-u afterwards. */
    bool warns_of_sums;
    uint64_t most_entries; /* With more, the file lacks some edge's other direction. */
    Format storage;
    bool wide_offsets;
} BuildPlan;

/* Uses up the batches. */
Graph *loader_build(Loader *loader, const BuildPlan *plan, Ids *row_ids, Ids *col_ids);

/* A follower's side of that. */
void loader_follow_build(Loader *loader, Ids *row_ids, Ids *col_ids);
