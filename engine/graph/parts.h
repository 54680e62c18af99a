/* Making a graph of parts that already have their places, as after a patch or from their files.
 * All of these need a run on the host. */
#pragma once

#include "engine/graph/graph.h"

/* A report's ADDED_FACT and REMOVED_FACT. Setting them leaves alone a report that has none. */
typedef struct {
    uint64_t added;
    uint64_t removed;
} EditCounts;

void report_set_edits(LoadReport *report, EditCounts counts);

/* Collective. The distributed graph of which each rank has the part of its own number. Takes NULL
 * from a run that has failed. */
Graph *graph_of_own_parts(Run *run, Graph *part);

/* The parts that one process has, in the order of their rows. */
typedef struct {
    Graph *parts[MAX_DEVICES];
    int count;
} HeldParts;

void held_parts_release(HeldParts *held);

/* The graph with no entries, and otherwise as its first part describes it. */
Graph *graph_outline(Run *run, const Graph *first);

/* These use up the parts, and take all else from the outline. The first needs all of them. The
 * second is collective, and divides the rows evenly among the ranks, whichever had them. */
Graph *graph_of_all_parts(Run *run, const Graph *outline, HeldParts *held);
Graph *graph_regroup(Run *run, const Graph *outline, HeldParts *held);
