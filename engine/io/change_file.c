#include "engine/io/change_file.h"

#include "engine/graph/array_zeros.h"
#include "engine/ops/convert.h"

static IdType id_type_of(const Graph *graph) {
    bool has_text = graph->row_ids->kind == IDS_TEXT;
    if (graph->row_ids->count == 0 || graph->col_ids->count == 0 ||
        has_text != (graph->col_ids->kind == IDS_TEXT)) {
        return ID_TYPE_AUTO;
    }
    return has_text ? ID_TYPE_TEXT : ID_TYPE_INTEGER;
}

bool change_file_options(Run *run, const Graph *graph, LoadOptions *options) {
    if (!change_check_graph(run, graph, options->duplicates)) {
        return false;
    }
    /* A load as bool would take any weight for true. */
    options->type = graph->matrix->type == TYPE_BOOL ? TYPE_AUTO : graph->matrix->type;
    options->directed = graph->directed ? CHOICE_AUTO : CHOICE_NO;
    options->bipartite = graph_is_bipartite(graph) ? CHOICE_YES : CHOICE_NO;
    options->id_type = options->id_type == ID_TYPE_AUTO ? id_type_of(graph) : options->id_type;
    options->is_for_patch = true;
    return true;
}

static bool check_is_meant(Error *error, const Graph *graph, const Graph *loaded) {
    const LoadFact *column = report_find(&loaded->load, UNREAD_NUMBERS_FACT);
    if (column && graph->matrix->type != TYPE_BOOL) {
        return fail(error, STATUS_AMBIGUOUS,
                    "the graph has weights, and the file has numbers in a column that is not named "
                    "as them; give weight=%s, or weight=none if each edge counts as 1",
                    column->text);
    }
    if (graph_has_array_zeros(loaded)) {
        return fail(error, STATUS_AMBIGUOUS,
                    "the file is a dense array, whose zeros would become edges; give zeros=drop, "
                    "or zeros=keep if they are edges");
    }
    return graph->directed || !loaded->directed ||
           fail(error, STATUS_INVALID,
                "the file's rows and columns are two sets of vertices, which an undirected graph "
                "cannot take");
}

static Matrix *as_bools(Run *run, Matrix *matrix) {
    View view;
    if (!matrix_view(run, matrix, READ_ENTRIES, &view)) {
        return NULL;
    }
    for (uint64_t slot = 0; slot < view.slots; slot++) {
        if (view_present(&view, slot) && !scalar_fits(view_value(&view, slot), TYPE_BOOL)) {
            fail(&run->error, STATUS_INVALID,
                 "the file has weights, but the graph's type is bool; give weight=none, or load "
                 "the graph with a `type` that holds them");
            return NULL;
        }
    }
    return matrix_is_iso(matrix)
               ? matrix_with_iso(run, matrix, scalar_cast(matrix->iso_value, TYPE_BOOL))
               : convert_type(run, matrix, TYPE_BOOL);
}

bool change_from_file(Run *run, const Graph *graph, Graph *loaded, Duplicates duplicates,
                      Change *change) {
    *change = (Change){.duplicates = duplicates,
                       .assumes_one_side = !graph_is_bipartite(graph),
                       .assumes_integer_ids = id_type_of(graph) == ID_TYPE_INTEGER};
    if (!check_is_meant(&run->error, graph, loaded)) {
        return false;
    }
    if (graph->matrix->type != TYPE_BOOL || loaded->matrix->type == TYPE_BOOL) {
        change->added = graph_retain(loaded);
        return true;
    }
    SCOPED_MATRIX *bools = as_bools(run, loaded->matrix);
    change->added = graph_wrap(run, bools, loaded->row_ids, loaded->col_ids);
    if (change->added) {
        change->added->directed = loaded->directed;
        change->added->load = loaded->load;
    }
    return change->added != NULL;
}
