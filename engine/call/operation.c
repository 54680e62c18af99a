#include "engine/call/operation.h"

bool always(const void *parameters) {
    (void)parameters;
    return true;
}

Sharding always_split(const void *parameters) {
    (void)parameters;
    return SHARDING_SPLIT;
}

Sharding always_replicated(const void *parameters) {
    (void)parameters;
    return SHARDING_REPLICATED;
}

static void set_default(const Parameter *parameter, void *member) {
    bool is_set = parameter->by_default.is_set;
    double number = parameter->by_default.number;
    if (parameter->kind == PARAMETER_FLAG) {
        *(bool *)member = number != 0;
    } else if (parameter->kind == PARAMETER_INTEGER) {
        *(int64_t *)member = is_set ? (int64_t)number : NOT_GIVEN;
    } else if (parameter->kind == PARAMETER_REAL) {
        *(double *)member = is_set ? number : NAN;
    } else if (parameter->kind == PARAMETER_TYPE) {
        *(Type *)member = is_set ? (Type)number : TYPE_AUTO;
    } else if (parameter->kind == PARAMETER_VALUE_TYPE) {
        *(ValueType *)member = (ValueType){TYPE_AUTO, NULL};
    } else if (parameter->kind == PARAMETER_CHOICE) {
        *(int *)member = (int)number;
    }
}

void call_set_defaults(OperationCall call) {
    const Operation *operation = call.operation;
    if (operation->initial) {
        memcpy(call.parameters, operation->initial, operation->size);
    } else {
        memset(call.parameters, 0, operation->size);
    }
    FOR_EACH_PARAMETER (parameter, operation) {
        set_default(parameter, call_argument(call, parameter));
    }
}

Arguments *call_arguments(OperationCall call) {
    FOR_EACH_PARAMETER (parameter, call.operation) {
        if (parameter->kind == PARAMETER_ARGUMENTS) {
            return call_argument(call, parameter);
        }
    }
    return NULL;
}

void call_share_arguments(OperationCall call, Arguments arguments) {
    FOR_EACH_PARAMETER (parameter, call.operation) {
        if (parameter_is_operand(parameter)) {
            ((Operand *)call_argument(call, parameter))->arguments = arguments;
        }
    }
}

bool call_reads_values(OperationCall call, const Parameter *parameter) {
    const Operand *operand = call_argument(call, parameter);
    if (parameter_is_mask(parameter)) {
        return !operand->structural && parameter->kind != PARAMETER_MEMBERS;
    }
    return parameter->reads_values && parameter->reads_values(call.parameters);
}

Graph *call_input_at(OperationCall call, const Parameter *parameter) {
    const Operand *operand = call_argument(call, parameter);
    if (!parameter_is_operand(parameter) || operand->kind != OPERAND_STORED) {
        return NULL;
    }
    bool is_at_hand =
        parameter->kind == PARAMETER_VERTEX_SOURCE && matrix_is_distributed(operand->graph->matrix);
    return is_at_hand ? NULL : operand->graph;
}

static int list_inputs(OperationCall call, Graph *inputs[MAX_CALL_INPUTS]) {
    int count = 0;
    FOR_EACH_PARAMETER (parameter, call.operation) {
        Graph *graph = call_input_at(call, parameter);
        bool is_new = graph != NULL;
        for (int earlier = 0; is_new && earlier < count; earlier++) {
            is_new = inputs[earlier] != graph;
        }
        if (is_new && count < MAX_CALL_INPUTS) {
            inputs[count++] = graph;
        }
    }
    return count;
}

const Composition *call_composition(OperationCall call) {
    return call.operation->composition ? call.operation->composition(call.parameters) : NULL;
}

Graph *call_input(OperationCall call, int index) {
    const Composition *composition = call_composition(call);
    if (composition) {
        return index < composition->input_count ? composition->inputs[index].graph : NULL;
    }
    Graph *inputs[MAX_CALL_INPUTS];
    return index < list_inputs(call, inputs) ? inputs[index] : NULL;
}

Graph *call_subject(OperationCall call) {
    return call.operation->composition ? call_input(call, 0) : call_first_operand(call)->graph;
}

int call_reads(OperationCall call, const Parameter *parameter) {
    const Operand *operand = call_argument(call, parameter);
    if (parameter->kind == PARAMETER_TABLE || parameter->kind == PARAMETER_VERTEX_SOURCE) {
        return 0;
    }
    bool reads_values = call_reads_values(call, parameter) || select_reads_values(operand);
    return reads_values ? READ_ENTRIES : READ_PATTERN;
}

void call_visit_columns(OperationCall call, const Graph *input, ColumnVisitor *visit,
                        void *context) {
    const Table *table = input->table;
    if (!table || !call.operation->mark_columns) {
        return;
    }
    ColumnSet columns = {0};
    call.operation->mark_columns(call.parameters, input, &columns);
    for (int column = 0; column < table->column_count; column++) {
        for (int segment = 0; columns.has[column] && segment < table->segment_count; segment++) {
            visit(context, column, table->segments[segment].columns[column].values);
        }
    }
}

void call_list_needs(OperationCall call, const Cost *cost, NeedVisitor visitor) {
    if (cost->has_query) {
        need_product(visitor, &cost->query);
    }
    if (call.operation->list_needs) {
        call.operation->list_needs(call.parameters, visitor);
    } else {
        list_select_needs(call_first_operand(call), visitor);
    }
}

const char *call_single_number_hint(OperationCall call) {
    const Operation *operation = call.operation;
    return operation->single_number_hint ? operation->single_number_hint(call.parameters) : NULL;
}

Sharding call_sharding(OperationCall call) {
    return call.operation->sharding ? call.operation->sharding(call.parameters) : SHARDING_NONE;
}

bool call_reads_parts(OperationCall call) {
    const Composition *composition = call_composition(call);
    bool reads_parts = false;
    for (int i = 0; composition && i < composition->input_count; i++) {
        reads_parts |= matrix_is_distributed(composition->inputs[i].graph->matrix);
    }
    FOR_EACH_PARAMETER (parameter, call.operation) {
        const Graph *graph = call_input_at(call, parameter);
        reads_parts |= graph && matrix_is_distributed(graph->matrix);
    }
    return reads_parts;
}

bool call_runs_on_parts(OperationCall call) {
    return call.operation->runs_on_parts && call.operation->runs_on_parts(call.parameters);
}

static bool run_on_graph(Run *run, OperationCall call, OperationInput *input, Result *result) {
    const Operand *operand = call_first_operand(call);
    bool is_whole = operand->select.kind == SELECT_ALL && !operand->transpose;
    SCOPED_LABELLED graph = operand_oriented(
        run, operand, is_whole || call_reads_values(call, call.operation->parameters));
    input->matrix = graph.matrix;
    input->ids = graph.col_ids;
    /* The method reports its own progress, in place of its products'. */
    run->progress_depth++;
    bool missed_plan = run->missed_plan;
    bool done = graph.matrix && call.operation->run(run, input, result);
    run->missed_plan = missed_plan; /* It chooses its own plans, and would in a warm-up too. */
    run->progress_depth--;
    return done;
}

bool call_run(Run *run, OperationCall call, OperationInput input, Result *result) {
    if (call_reads_parts(call) && !(run->comm && call_runs_on_parts(call))) {
        return fail(&run->error, STATUS_INTERNAL,
                    "`%s` was given a distributed graph that had not been gathered",
                    call.operation->name);
    }
    input.parameters = call.parameters;
    return call_is_on_graph(call) ? run_on_graph(run, call, &input, result)
                                  : call.operation->run(run, &input, result);
}
