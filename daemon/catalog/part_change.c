#include "daemon/catalog/part_change.h"

#include "daemon/cluster/graphs.h"
#include "engine/graph/array_zeros.h"
#include "engine/graph/parts.h"

typedef struct {
    Duplicates duplicates;
    bool has_added;
    bool has_removed;
    bool assumes_one_side;
    bool assumes_integer_ids;
} ChangeOutline;

bool change_broadcast(Run *run, const Change *given, Change *change) {
    given = given ? given : &(Change){0};
    ChangeOutline outline = {given->duplicates, given->added != NULL, given->removed != NULL,
                             given->assumes_one_side, given->assumes_integer_ids};
    if (!comm_agree(run, &outline, sizeof outline)) {
        return false;
    }
    *change = (Change){.duplicates = outline.duplicates,
                       .assumes_one_side = outline.assumes_one_side,
                       .assumes_integer_ids = outline.assumes_integer_ids};
    return (!outline.has_added || (change->added = cluster_broadcast_graph(run, given->added))) &&
           (!outline.has_removed ||
            (change->removed = cluster_broadcast_graph(run, given->removed)));
}

typedef struct {
    const Change *change;
    Graph *next;
} Patching;

static void patch_part(Run *run, const TaskInput *input) {
    Patching *patching = input->context;
    SCOPED_GRAPH *current = cluster_find(run, *(const uint64_t *)input->message);
    SCOPED_CHANGE change = {0};
    if (!current || !change_broadcast(run, patching ? patching->change : NULL, &change)) {
        return;
    }
    SCOPED_GRAPH *part = change_apply(run, current->part, &change);
    SCOPED_GRAPH *next = graph_of_own_parts(run, part);
    if (!next || !graph_inherit_array_zeros(run, next, current)) {
        return;
    }
    if (graph_has_array_zeros(part)) { /* The next version's report is made from the part's. */
        report_flag(&part->load, ARRAY_ZEROS_FACT, graph_has_array_zeros(next));
    }
    memcpy(next->name, current->name, sizeof next->name);
    next->version = current->version + 1;
    next->first_stamp = graph_first_stamp(current);
    if (cluster_adopt(run, next) && patching) {
        patching->next = graph_retain(next);
    }
}

const ClusterTask PATCH_PARTS_TASK = {"patch", patch_part};

Graph *change_apply_to_parts(Run *run, const Graph *current, const Change *change) {
    Patching patching = {.change = change};
    bool is_applied = cluster_run(run, &PATCH_PARTS_TASK, &current->cluster_key,
                                  sizeof current->cluster_key, &patching);
    SCOPED_GRAPH *next = patching.next;
    return is_applied ? graph_retain(next) : NULL;
}
