#include "engine/graph/change.h"

#include "engine/device/recipe.h"
#include "engine/graph/patch.h"
#include "engine/graph/table.h"

bool change_check_graph(Run *run, const Graph *graph, Duplicates duplicates) {
    Type type = graph->matrix->type;
    if (!graph->row_ids || graph->labels || graph->record) {
        return fail(&run->error, STATUS_INVALID, "only a graph of numbers can be patched");
    }
    /* No request can name such a rule, but a stored change can. */
    if (duplicates == DUPLICATES_AUTO || duplicates == DUPLICATES_ERROR) {
        return fail(&run->error, STATUS_INVALID, "a patch has no rule for `duplicates`");
    }
    if (duplicates == DUPLICATES_SUM && type == TYPE_BOOL) {
        return fail(&run->error, STATUS_INVALID,
                    "`duplicates` is sum, but the graph's type is bool, which cannot count; load "
                    "the graph with a `type` such as int64");
    }
    bool compares = duplicates == DUPLICATES_MIN || duplicates == DUPLICATES_MAX;
    return !compares || !type_is_complex(type) ||
           fail(&run->error, STATUS_INVALID,
                "complex weights have no %s; set `duplicates` to last or sum",
                DUPLICATES_NAMES[duplicates]);
}

bool change_refuse_sum(Run *run, Id from, Id to, Type type) {
    return fail(&run->error, STATUS_INVALID,
                "the weights of the edge from %s to %s add up to a number that %s does not hold; "
                "load the graph with a wider `type`",
                id_quote(from).text, id_quote(to).text, TYPE_NAMES[type]);
}

static bool is_mirrored_for(const Graph *graph, const Graph *part) {
    return !part || (part->row_ids && (graph->directed || !part->directed));
}

/* A change is made before it has the name to itself, so the graph may have been replaced since. */
static bool check_suits(Run *run, const Graph *graph, const Change *change) {
    const Graph *added = change->added;
    bool has_text = graph->row_ids->kind == IDS_TEXT || graph->col_ids->kind == IDS_TEXT;
    bool suits = is_mirrored_for(graph, added) && is_mirrored_for(graph, change->removed) &&
                 (!added || added->matrix->type == graph->matrix->type) &&
                 !(change->assumes_one_side && graph_is_bipartite(graph)) &&
                 !(change->assumes_integer_ids && has_text);
    return suits ||
           fail(&run->error, STATUS_CONFLICT,
                "the graph was replaced by one of another type, direction or kind of vertex while "
                "the patch was read; send it again");
}

/* The report is then the added file's, so that its warnings are seen. */
static Graph *with_rows_appended(Run *run, const Graph *current, const Change *change) {
    if (!change->added || !graph_is_table(change->added) || change->removed) {
        fail(&run->error, STATUS_INVALID, "a table can only have rows appended");
        return NULL;
    }
    SCOPED_TABLE *table = table_append(run, current->table, change->added->table);
    Graph *next = graph_of_table(run, table);
    if (next) {
        next->load = change->added->load;
    }
    return next;
}

Graph *change_apply(Run *run, const Graph *current, const Change *change) {
    if (graph_is_table(current)) {
        return with_rows_appended(run, current, change);
    }
    return change_check_graph(run, current, change->duplicates) && check_suits(run, current, change)
               ? graph_patch(run, current, change)
               : NULL;
}

bool change_rebuilt(const Graph *next) {
    const Buffer *indices = next->matrix->components[COMPONENT_INDICES];
    return !graph_is_table(next) && !(indices && buffer_is_deferred(indices));
}
