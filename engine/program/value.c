#include "engine/program/value.h"

#include "engine/call/id_values.h"
#include "engine/graph/array_zeros.h"

void describe_local(const ProgramState *state, const ProgramStep *step, OperationCall call,
                    Graph *graph) {
    memcpy(graph->name, state->program->names[step->local].plain, MAX_LOCAL_NAME_LENGTH + 1);
    /* Whether it is symmetric is only asked if it is stored. */
    graph->directed = graph_is_vector(graph);
    if (call.operation->annotate) {
        call.operation->annotate(call.parameters, graph);
    }
}

static Graph *copy_graph(Run *run, const Graph *whole) {
    SCOPED_GRAPH *copy = graph_wrap(run, whole->matrix, whole->row_ids, whole->col_ids);
    if (!copy || !graph_set_record(run, copy, whole->record)) {
        return NULL;
    }
    copy->labels = ids_retain(whole->labels);
    copy->load = whole->load;
    return graph_retain(copy);
}

/* Matching interned ids is comparing pointers, and a map between two sets of them is kept. */
static bool intern(Run *run, Ids **ids) {
    if (*ids && ids_serial(*ids) == 0) {
        SCOPED_IDS *own = *ids;
        *ids = ids_intern(run, own);
    }
    return !failed(&run->error);
}

static bool spell_graph(Run *run, Graph *graph) {
    SCOPED_IDS *labels = graph->labels;
    graph->labels = NULL;
    if (graph->col_ids && ids_equal(labels, graph->col_ids)) {
        report_flag(&graph->load, LABELS_FACT, true);
    }
    return intern(run, &labels) &&
           matrix_replace(&graph->matrix, labels_spelled_out(run, graph->matrix, labels));
}

/* The result's own graph, unless that is to be returned as the step gave it. */
static Graph *as_operand(Run *run, Graph *whole, bool is_read, bool is_returned) {
    bool is_spelled = is_read && labels_are_spelled(whole->labels, whole->matrix->type);
    bool is_shared = __atomic_load_n(&whole->references, __ATOMIC_RELAXED) > 1;
    bool must_stay = is_shared || (is_returned && (is_spelled || !graph_is_vector(whole)));
    SCOPED_GRAPH *graph = must_stay ? copy_graph(run, whole) : graph_retain(whole);
    bool is_ready = graph && intern(run, &graph->row_ids) && intern(run, &graph->col_ids) &&
                    (!is_spelled || spell_graph(run, graph));
    return is_ready ? graph_retain(graph) : NULL;
}

static bool reads_array_zeros(const ProgramState *state, const ProgramStep *step,
                              OperationCall call) {
    bool has_zeros = false;
    FOR_EACH_PARAMETER (parameter, call.operation) {
        if (!parameter_is_operand(parameter) || parameter_is_mask(parameter) ||
            call_reads(call, parameter) == 0) {
            continue;
        }
        const Graph *graph = ((const Operand *)call_argument(call, parameter))->graph;
        has_zeros |= graph && graph_has_array_zeros(graph);
        for (int i = 0; graph && i < step->reference_count; i++) {
            const Local *local = &state->locals[step->references[i].local];
            has_zeros |= local->graph == graph && local->may_have_array_zeros;
        }
    }
    return has_zeros;
}

static int64_t entries_of(const Local *local) {
    return local->graph ? (int64_t)local->graph->matrix->entries : 1;
}

static bool have_same_shape(const Graph *a, const Graph *b) {
    return graph_is_vector(a) == graph_is_vector(b) && !a->labels == !b->labels &&
           (a->matrix->type == TYPE_RECORD) == (b->matrix->type == TYPE_RECORD) &&
           ((a->col_ids && b->col_ids) || a->matrix->cols == b->matrix->cols);
}

/* The entries that one of the two lacks, or that differ. */
static bool compare_with_last(Run *run, const Local *last, Local *local) {
    const Graph *graph = local->graph;
    if (!last || !last->graph || !have_same_shape(last->graph, graph)) {
        local->changed = entries_of(local) + (last ? entries_of(last) : 0);
        return true;
    }
    Labelled old = {last->graph->matrix, last->graph->row_ids, last->graph->col_ids};
    SCOPED_MATRIX *matched =
        old.col_ids && graph->col_ids
            ? match_by_id(run, old, graph->row_ids, graph->col_ids, false, "let")
            : matrix_retain(old.matrix);
    uint64_t changes = 0;
    if (!matched || !matrix_count_changes(run, matched, graph->matrix, &changes)) {
        return false;
    }
    local->changed = (int64_t)(changes + old.matrix->entries - matched->entries);
    return true;
}

static bool count_changes(ProgramState *state, const ProgramStep *step, const Result *result,
                          Local *local) {
    for (int i = 0; i < result->scalar_count; i++) {
        if (strcmp(result->scalars[i].name, "changed") == 0) {
            local->changed = scalar_to_int64(result->scalars[i].value);
            return true;
        }
    }
    return compare_with_last(state->run, state_get(state, step->local), local);
}

Local local_from_number(ProgramState *state, const ProgramStep *step, Scalar number) {
    const Local *last = state_get(state, step->local);
    bool is_same = last && !last->graph && last->number.type == number.type &&
                   scalar_same_bits(last->number, number);
    return (Local){.number = number, .changed = !is_same};
}

bool local_from_result(ProgramState *state, const ProgramStep *step, OperationCall call,
                       const Result *result, Local *local) {
    const Program *program = state->program;
    if (!result->whole) {
        *local = local_from_number(state, step, result_number(result));
        return true;
    }
    bool is_watched = locals_have(&program->watched, step->local);
    bool is_read = is_watched || locals_have(&program->operands, step->local);
    SCOPED_GRAPH *graph =
        as_operand(state->run, result->whole, is_read, step->local == program->returned);
    if (!graph) {
        return false;
    }
    describe_local(state, step, call, graph);
    *local = (Local){
        .graph = graph,
        .may_have_array_zeros = !graph_is_vector(graph) && reads_array_zeros(state, step, call),
    };
    if (is_watched && !count_changes(state, step, result, local)) {
        return false;
    }
    graph_retain(graph);
    return true;
}

bool settle_array_zeros(ProgramState *state, const ProgramStep *step) {
    for (int i = 0; i < step->reference_count; i++) {
        Local *local = &state->locals[step->references[i].local];
        if (!local->may_have_array_zeros) {
            continue;
        }
        Filter is_zero = {
            .select = {.kind = SELECT_VALUE, .comparison = COMPARE_EQ, .bound = scalar_int64(0)}};
        SCOPED_MATRIX *zeros = matrix_filter(state->run, local->graph->matrix, &is_zero);
        if (!zeros) {
            return false;
        }
        report_flag(&local->graph->load, ARRAY_ZEROS_FACT, zeros->entries > 0);
        local->may_have_array_zeros = false;
    }
    return true;
}
