/* A change to a stored graph or table. It stands alone: applied to the same version it always gives
 * the same next one, so it is also what the log keeps. */
#pragma once

#include "engine/graph/graph.h"
#include "engine/matrix/build.h"

/* Each part is an ordinary small graph, which a snapshot can hold, or NULL. Those for an undirected
 * graph are undirected, and added edges have the graph's type. */
typedef struct {
    Graph *added;          /* Edges over their own ids, or a table of rows to append. */
    Graph *removed;        /* The same for edges that go, which they do first. */
    Duplicates duplicates; /* For an added edge that is already there. */
    /* What its edges were read on the strength of. The log has no need to keep these. */
    bool assumes_one_side;
    bool assumes_integer_ids;
} Change;

/* In the next version's report: the edges that a patch added and removed. A part counts its own. */
#define ADDED_FACT "added"
#define REMOVED_FACT "removed"

/* The next version, with no name yet. It needs a run on the host. */
Graph *change_apply(Run *run, const Graph *current, const Change *change);

/* Of a version that change_apply has just returned: whether it took a pass over all the entries,
 * and so has arrays of its own. */
bool change_rebuilt(const Graph *next);

/* Whether the graph can be patched, and by this rule. */
bool change_check_graph(Run *run, const Graph *graph, Duplicates duplicates);

/* Fails the run for an edge whose weights add up to what the type does not hold. */
bool change_refuse_sum(Run *run, Id from, Id to, Type type);

static inline void change_cleanup(Change *change) {
    graph_release(change->added);
    graph_release(change->removed);
}

#define SCOPED_CHANGE CLEANUP(change_cleanup) Change
