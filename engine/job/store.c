#include "engine/job/store.h"

#include "engine/graph/array_zeros.h"
#include "engine/ops/settle.h"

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

static bool is_undirected(const Graph *stored) {
    return !graph_is_vector(stored) && stored->matrix->symmetric &&
           ids_equal(stored->row_ids, stored->col_ids);
}

static void inherit_from_program(const ProgramAccount *account, Graph *stored) {
    stored->directed = stored->directed || account->is_directed;
    if (account->has_two_sides) {
        report_flag(&stored->load, "bipartite", true);
    }
}

static bool inherit_array_zeros(Run *host, OperationCall call, Graph *stored) {
    const Composition *composition = call_composition(call);
    for (int i = 0; composition && i < composition->input_count; i++) {
        if (composition->inputs[i].reads && graph_has_array_zeros(composition->inputs[i].graph)) {
            return graph_inherit_array_zeros(host, stored, composition->inputs[i].graph);
        }
    }
    FOR_EACH_PARAMETER (parameter, call.operation) {
        const Operand *operand = call_argument(call, parameter);
        if (parameter_is_operand(parameter) && !parameter_is_mask(parameter) &&
            call_reads(call, parameter) != 0 && !graph_has_array_zeros(stored) &&
            !graph_inherit_array_zeros(host, stored, operand->graph)) {
            return false;
        }
    }
    return true;
}

static Graph *store_on_host(Run *host, const Job *job, const Result *result) {
    const Graph *whole = result->whole;
    const Operation *operation = job->call.operation;
    bool integer_labels = whole->labels && whole->labels->kind != IDS_TEXT && !whole->record;
    SCOPED_MATRIX *matrix = integer_labels ? spell_out_labels(host, whole->matrix, whole->labels)
                                           : matrix_retain(whole->matrix);
    SCOPED_MATRIX *settled = matrix ? matrix_settle(host, matrix, FORMAT_AUTO, false) : NULL;
    Graph *stored = graph_create(host, settled, whole->row_ids, whole->col_ids, true);
    if (stored) {
        stored->labels = integer_labels ? NULL : ids_retain(whole->labels);
        stored->directed = !is_undirected(stored);
        report_text(&stored->load, "format", "stored");
        report_text(&stored->load, "op", operation->name);
        for (int i = 0; i < result->warning_count; i++) {
            report_warning(&stored->load, "%s", result->warnings[i].text);
        }
        graph_set_fill(stored, graph_fill(whole));
        if (integer_labels ? ids_equal(whole->labels, whole->col_ids)
                           : report_has_flag(&whole->load, LABELS_FACT)) {
            report_flag(&stored->load, LABELS_FACT, true);
        }
        if (operation->annotate) {
            operation->annotate(job->call.parameters, stored);
        }
        inherit_from_program(&result->program, stored);
        if (!graph_set_record(host, stored, whole->record) ||
            !inherit_array_zeros(host, job->call, stored)) {
            graph_release(stored);
            return NULL;
        }
    }
    return stored;
}

Graph *result_store(Run *run, const Job *job, const Result *result) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    Graph *stored = store_on_host(&host, job, result);
    run_end_part(&host, run);
    return stored;
}
