#include "engine/graph/graph.h"

#include "engine/device/memory.h"
#include "engine/device/unified.h"
#include "engine/graph/revision.h"
#include "engine/graph/table.h"
#include "engine/matrix/view.h"

static uint64_t count_loops(Run *run, const View *view) {
    uint64_t loops = 0;
#pragma omp parallel for reduction(+ : loops) num_threads(run_threads(run, view->stored_rows))
    for (uint32_t position = 0; position < view->stored_rows; position++) {
        uint32_t row = view_row_at(view, position);
        loops +=
            row < view->cols && view_find_in(view, view_stored_row(view, position), row) != NO_SLOT;
    }
    return loops;
}

static bool row_is_mirrored(const View *view, uint32_t position) {
    uint32_t row = view_row_at(view, position);
    Span span = view_stored_row(view, position);
    size_t size = type_size(view->type);
    const char *values = view->values;
    for (uint64_t slot = span.begin; slot < span.end; slot++) {
        if (!view_present(view, slot)) {
            continue;
        }
        uint64_t mirror = view_find(view, view_column(view, slot), row);
        if (mirror == NO_SLOT ||
            (values && memcmp(values + slot * size, values + mirror * size, size) != 0)) {
            return false;
        }
    }
    return true;
}

/* Quick for most matrices that are not symmetric, since the first few rows tell. */
static bool is_symmetric(Run *run, const View *view) {
    bool symmetric = view->rows == view->cols;
#pragma omp parallel for schedule(dynamic, 1024) num_threads(run_threads(run, view->slots))
    for (uint32_t position = 0; position < view->stored_rows; position++) {
        if (__atomic_load_n(&symmetric, __ATOMIC_RELAXED) && !row_is_mirrored(view, position)) {
            __atomic_store_n(&symmetric, false, __ATOMIC_RELAXED);
        }
    }
    return symmetric;
}

bool graph_is_mirrored(Run *run, const Graph *graph) {
    View view;
    return !graph->directed ||
           (ids_equal(graph->row_ids, graph->col_ids) &&
            matrix_view(run, graph->matrix, READ_ENTRIES | READ_LOOKUP, &view) &&
            is_symmetric(run, &view));
}

Graph *graph_wrap(Run *run, Matrix *matrix, Ids *row_ids, Ids *col_ids) {
    bool is_ready = matrix && (run->keeps_private || matrix_share(run, matrix));
    Graph *graph = is_ready ? memory_zeroed(run, 1, sizeof *graph) : NULL;
    if (graph) {
        graph->references = 1;
        graph->matrix = matrix_retain(matrix);
        graph->row_ids = ids_retain(row_ids);
        graph->col_ids = ids_retain(col_ids);
        graph->directed = true;
    }
    return graph;
}

static Matrix *in_managed_memory(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *managed = matrix_alias(run, matrix);
    for (int i = 0; managed && i < COMPONENT_COUNT; i++) {
        if (!buffer_unify(run, &managed->components[i])) {
            return NULL;
        }
    }
    return matrix_retain(managed);
}

Graph *graph_keep(Run *run, Matrix *matrix, Ids *row_ids, Ids *col_ids) {
    SCOPED_IDS *rows = ids_intern(run, row_ids);
    SCOPED_IDS *cols = ids_intern(run, col_ids);
    if (!matrix || (row_ids && !rows) || (col_ids && !cols)) {
        return NULL;
    }
    SCOPED_MATRIX *kept =
        run->engine->unified_device ? in_managed_memory(run, matrix) : matrix_retain(matrix);
    return graph_wrap(run, kept, rows, cols);
}

Graph *graph_create(Run *run, Matrix *matrix, Ids *row_ids, Ids *col_ids, bool directed) {
    /* An alias, so that the flags set here and all that is derived later are this graph's own. */
    SCOPED_MATRIX *own = matrix ? matrix_alias(run, matrix) : NULL;
    View view;
    if (!own || !matrix_view(run, own, READ_ENTRIES | READ_LOOKUP, &view)) {
        return NULL;
    }
    uint64_t loops = 0;
    if (row_ids && ids_equal(row_ids, col_ids)) {
        loops = own->loop_free ? 0 : count_loops(run, &view);
        own->loop_free = loops == 0;
        own->symmetric = own->symmetric || is_symmetric(run, &view);
    }
    Graph *graph = graph_keep(run, own, row_ids, col_ids);
    if (graph) {
        graph->directed = directed;
        graph->self_loops = loops;
    }
    return graph;
}

Graph *graph_retain(Graph *graph) {
    if (graph) {
        __atomic_add_fetch(&graph->references, 1, __ATOMIC_RELAXED);
    }
    return graph;
}

void graph_release(Graph *graph) {
    if (!graph || __atomic_sub_fetch(&graph->references, 1, __ATOMIC_ACQ_REL) > 0) {
        return;
    }
    if (graph->when_freed) {
        graph->when_freed(graph);
    }
    matrix_release(graph->matrix);
    ids_release(graph->row_ids);
    ids_release(graph->col_ids);
    ids_release(graph->labels);
    graph_release(graph->part);
    revision_release(graph->revision);
    table_release(graph->table);
    memory_free(graph->record);
    memory_free(graph);
}

bool graph_set_record(Run *run, Graph *graph, const RecordType *record) {
    if (!record) {
        return true;
    }
    graph->record = memory_allocate(run, 1, sizeof *record);
    if (graph->record) {
        *graph->record = *record;
    }
    return graph->record != NULL;
}

uint64_t graph_edges(const Graph *graph) {
    uint64_t entries = graph->matrix->entries;
    return graph->directed ? entries : (entries + graph->self_loops) / 2;
}

bool graph_is_bipartite(const Graph *graph) {
    return report_has_flag(&graph->load, "bipartite") ||
           (!graph_is_vector(graph) && !ids_equal(graph->row_ids, graph->col_ids));
}

uint64_t graph_bytes(const Graph *graph) {
    uint64_t bytes = graph->table  ? table_bytes(graph->table)
                     : graph->part ? graph->parts_bytes
                                   : matrix_bytes(graph->matrix);
    if (graph->col_ids) {
        bytes += ids_bytes(graph->col_ids);
    }
    if (graph->row_ids && graph->row_ids != graph->col_ids) {
        bytes += ids_bytes(graph->row_ids);
    }
    return bytes;
}
