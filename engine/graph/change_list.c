/* From the edges that a request lists to a change. */
#include "engine/graph/change_list.h"

#include "engine/device/memory.h"

enum { STEPS_PER_SEARCH = 16 };

static bool check_id(Run *run, const Ids *known, size_t position, Id id) {
    if (!id_check_listed(run, "add", position, &id)) {
        return false;
    }
    return !id.text || known->kind == IDS_TEXT || known->count == 0 ||
           fail(&run->error, STATUS_INVALID,
                "`add[%zu]` has the id %s, but the graph's ids are integers; load it "
                "with id_type=text to mix them",
                position, id_quote(id).text);
}

static bool check_ids(Run *run, const Graph *graph, EdgeList add) {
    for (size_t i = 0; i < add.count; i++) {
        if (!check_id(run, graph->row_ids, i, add.items[i].from) ||
            !check_id(run, graph->col_ids, i, add.items[i].to)) {
            return false;
        }
    }
    return true;
}

/* Of the edges' sources, their targets, or both. */
static Ids *ids_of_ends(Run *run, EdgeList edges, bool sources, bool targets) {
    SCOPED_MEMORY Id *items = memory_allocate(run, edges.count, 2 * sizeof *items);
    size_t count = 0;
    for (size_t i = 0; items && i < edges.count; i++) {
        if (sources) {
            items[count++] = edges.items[i].from;
        }
        if (targets) {
            items[count++] = edges.items[i].to;
        }
    }
    return items ? ids_from_list(run, (IdList){items, count}) : NULL;
}

static bool list_weights(Run *run, EdgeList add, Type type, Triples *triples) {
    triples->values = memory_allocate(run, add.count, type_size(type));
    for (size_t i = 0; triples->values && i < add.count; i++) {
        Scalar value = add.items[i].has_weight ? add.items[i].weight : scalar_bool(true);
        bool exact = type_is_inexact(type_as_written(value)) || scalar_fits(value, type);
        if (!exact || !weight_cast(&value, type)) {
            return fail(&run->error, STATUS_INVALID,
                        "the weight of `add[%zu]` does not fit the graph's type, %s; load the "
                        "graph with a `type` that holds it",
                        i, TYPE_NAMES[type]);
        }
        scalar_store(value, triples->values, i);
    }
    return triples->values != NULL;
}

static bool list_ends(Run *run, EdgeList edges, const Ids *rows, const Ids *cols,
                      Triples *triples) {
    triples->row_of = memory_allocate(run, edges.count, sizeof *triples->row_of);
    triples->col_of = memory_allocate(run, edges.count, sizeof *triples->col_of);
    if (!triples->row_of || !triples->col_of) {
        return false;
    }
#pragma omp parallel for num_threads(run_threads(run, edges.count *STEPS_PER_SEARCH))
    for (size_t i = 0; i < edges.count; i++) {
        triples->row_of[i] = ids_find(rows, edges.items[i].from);
        triples->col_of[i] = ids_find(cols, edges.items[i].to);
    }
    return true;
}

/* Removals have no weights. */
static Graph *part_from_list(Run *run, const Graph *graph, EdgeList edges, bool has_weights,
                             Duplicates duplicates) {
    bool has_sides = graph_is_bipartite(graph);
    SCOPED_IDS *rows = ids_of_ends(run, edges, true, !has_sides);
    SCOPED_IDS *cols = has_sides ? ids_of_ends(run, edges, false, true) : ids_retain(rows);
    if (!rows || !cols) {
        return NULL;
    }
    BuildShape shape = {.rows = rows->count,
                        .cols = cols->count,
                        .type = has_weights ? graph->matrix->type : TYPE_BOOL,
                        .mirror = !graph->directed,
                        .duplicates = duplicates,
                        .sums_are_checked = true};
    CLEANUP(triples_free) Triples triples = {.count = edges.count};
    if (!list_ends(run, edges, rows, cols, &triples) ||
        (has_weights && !list_weights(run, edges, shape.type, &triples))) {
        return NULL;
    }
    BuildReport built;
    SCOPED_MATRIX *matrix = matrix_build(run, &shape, &triples, 1, &built);
    if (run->error.status == STATUS_INVALID) {
        error_clear(&run->error);
        change_refuse_sum(run, ids_get(rows, built.conflict_row), ids_get(cols, built.conflict_col),
                          shape.type);
    }
    Graph *part = graph_wrap(run, matrix, rows, cols);
    if (part) {
        part->directed = graph->directed;
    }
    return part;
}

bool change_from_lists(Run *run, const Graph *graph, EdgeList add, EdgeList remove,
                       Duplicates duplicates, Change *change) {
    *change = (Change){.duplicates = duplicates, .assumes_one_side = !graph_is_bipartite(graph)};
    if (!change_check_graph(run, graph, duplicates) || !check_ids(run, graph, add)) {
        return false;
    }
    if (add.count > 0) {
        change->added = part_from_list(run, graph, add, true, duplicates);
    }
    if (remove.count > 0 && !failed(&run->error)) {
        change->removed = part_from_list(run, graph, remove, false, DUPLICATES_LAST);
    }
    return !failed(&run->error);
}
