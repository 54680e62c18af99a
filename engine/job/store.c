#include "engine/job/store.h"

#include "engine/graph/array_zeros.h"
#include "engine/matrix/build.h"

Matrix *spell_out_labels(Run *host, Matrix *matrix, const Ids *labels) {
    View view;
    SCOPED_BUFFER *buffer = buffer_create(host, matrix_slots(matrix), sizeof(int64_t));
    if (!buffer || !matrix_view(host, matrix, READ_ENTRIES, &view)) {
        return NULL;
    }
    int64_t *values = buffer_data(buffer);
#pragma omp parallel for num_threads(run_threads(host, view.slots))
    for (uint64_t slot = 0; slot < view.slots; slot++) {
        values[slot] = view_present(&view, slot)
                           ? ids_get(labels, (uint32_t)view_value(&view, slot).as.int32).integer
                           : 0;
    }
    return matrix_with_values(host, matrix, TYPE_INT64, buffer);
}

/* A symmetric result is an undirected graph, unless it is linear algebra on a directed one. */
static bool is_undirected(const Job *job, const Graph *stored) {
    return !graph_is_vector(stored) && stored->matrix->symmetric &&
           ids_equal(stored->row_ids, stored->col_ids) &&
           (operation_is_algorithm(job->operation) || !job->a.graph->directed);
}

static bool is_bipartite(const Operand *operand) {
    return operand->kind == OPERAND_STORED && graph_is_bipartite(operand->graph);
}

/* Users and items may happen to have the same ids, so ids alone do not tell the sides apart. */
static bool has_two_sides(const Operand *operand) {
    return is_bipartite(operand) && ids_equal(operand->graph->row_ids, operand->graph->col_ids);
}

static bool keeps_two_sides(const Job *job) {
    switch (job->operation) {
    case OP_COPY:
        return has_two_sides(&job->a);
    case OP_EWISE:
        return (has_two_sides(&job->a) && is_bipartite(&job->b)) ||
               (is_bipartite(&job->a) && has_two_sides(&job->b));
    case OP_MXM:
        return job->reduce == REDUCE_NONE && has_two_sides(&job->a) != has_two_sides(&job->b);
    default:
        return false;
    }
}

static void inherit_unread_numbers(const Job *job, Graph *stored) {
    bool is_copy = job->operation == OP_COPY && job->a.kind == OPERAND_STORED;
    const LoadFact *column = is_copy ? report_find(&job->a.graph->load, UNREAD_NUMBERS_FACT) : NULL;
    if (column && job->type == TYPE_AUTO) {
        report_text(&stored->load, UNREAD_NUMBERS_FACT, column->text);
    }
}

static Graph *store_on_host(Run *host, const Job *job, const Graph *whole) {
    bool integer_labels = whole->labels && whole->labels->kind != IDS_TEXT;
    SCOPED_MATRIX *matrix = integer_labels ? spell_out_labels(host, whole->matrix, whole->labels)
                                           : matrix_retain(whole->matrix);
    SCOPED_MATRIX *settled = matrix ? matrix_settle(host, matrix, FORMAT_AUTO, false) : NULL;
    Graph *stored = graph_create(host, settled, whole->row_ids, whole->col_ids, true);
    if (stored) {
        stored->labels = integer_labels ? NULL : ids_retain(whole->labels);
        stored->directed = !is_undirected(job, stored);
        report_text(&stored->load, "format", "stored");
        report_text(&stored->load, "op", OPERATION_NAMES[job->operation]);
        graph_set_fill(stored, graph_fill(whole));
        if (keeps_two_sides(job)) {
            stored->directed = true;
            report_flag(&stored->load, "bipartite", true);
        }
        if (integer_labels ? ids_equal(whole->labels, whole->col_ids)
                           : report_has_flag(&whole->load, LABELS_FACT)) {
            report_flag(&stored->load, LABELS_FACT, true);
        }
        inherit_unread_numbers(job, stored);
        if (!graph_inherit_array_zeros(host, stored, job->a.graph) ||
            (!graph_has_array_zeros(stored) &&
             !graph_inherit_array_zeros(host, stored, job->b.graph))) {
            graph_release(stored);
            return NULL;
        }
    }
    return stored;
}

Graph *result_store(Run *run, const Job *job, const Result *result) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    Graph *stored = store_on_host(&host, job, result->whole);
    run_end_part(&host, run);
    return stored;
}
