/* The checks that follow from an operation's record. */
#include <inttypes.h>
#include <stdio.h>

#include "engine/call/operation.h"
#include "engine/graph/array_zeros.h"

static bool check_range(const Parameter *parameter, double number, Error *error) {
    OptionalNumber least = parameter->at_least;
    OptionalNumber below = parameter->below;
    if (below.is_set && (number >= below.number || number < least.number)) {
        return fail(error, STATUS_INVALID, "%s: must be at least %g and below %g, not %.15g",
                    parameter->name, least.number, below.number, number);
    }
    if (least.is_set && number < least.number) {
        return fail(error, STATUS_INVALID, "%s: must be %g or more, not %.15g", parameter->name,
                    least.number, number);
    }
    return true;
}

static bool check_type(const Operation *operation, const Parameter *parameter, Type type,
                       Error *error) {
    if (!parameter->choices || type == TYPE_AUTO || parameter->choices[type]) {
        return true;
    }
    char allowed[128] = "";
    for (int i = 0; i < parameter->choice_count; i++) {
        size_t length = strlen(allowed);
        if (parameter->choices[i]) {
            snprintf(allowed + length, sizeof allowed - length, "%s%s", length ? " or " : "",
                     parameter->choices[i]);
        }
    }
    return fail(error, STATUS_INVALID, "%s: %s works in %s, not %s", parameter->name,
                operation->name, allowed, TYPE_NAMES[type]);
}

static bool check_is_graph(const Graph *graph, const Parameter *parameter, const char *operation,
                           Error *error) {
    if (graph_is_bipartite(graph) && !parameter->may_be_bipartite) {
        return fail(error, STATUS_INVALID,
                    "graph: %s needs a square matrix whose rows and columns are the same vertices, "
                    "but the %" PRIu32 " rows and %" PRIu32 " columns of '%s' have ids of their "
                    "own; load it with bipartite=false, or `store` its product with its transpose",
                    operation, graph->matrix->rows, graph->matrix->cols, graph->name);
    }
    return !graph_has_array_zeros(graph) ||
           fail(error, STATUS_INVALID,
                "graph: '%s' has the zeros of a dense array as entries, and %s would take them "
                "for edges; load it with zeros=drop, or with zeros=keep if they are edges",
                graph->name, operation);
}

/* Or a table of distances would give counts of edges. */
static bool check_weights_were_read(const Graph *graph, Error *error) {
    const LoadFact *column = report_find(&graph->load, UNREAD_NUMBERS_FACT);
    return !column ||
           fail(error, STATUS_INVALID,
                "graph: '%s' has no weights, but its file had numbers in a column that was left "
                "out; load it with weight=%s, or with weight=none if each edge counts as 1",
                graph->name, column->text);
}

/* A graph algorithm takes the values that it reads for weights. */
static bool check_algorithm_operand(OperationCall call, const Parameter *parameter, Error *error) {
    const Operand *operand = call_argument(call, parameter);
    bool is_graph = parameter->kind == PARAMETER_GRAPH;
    bool is_read = call_reads_values(call, parameter);
    bool is_weighed = is_read && !parameter->passes_values_on;
    const RecordType *record = operand_value_type(operand).record;
    if ((is_graph || is_weighed) && record) {
        return fail(error, STATUS_INVALID,
                    "%s: the values of '%s' are records, and %s takes numbers; store one field "
                    "with an `apply` job, such as {\"expr\": \"x.%s\"}",
                    parameter->name, operand->graph->name, call.operation->name,
                    record->fields[0].name);
    }
    if (is_graph && (!check_is_graph(operand->graph, parameter, call.operation->name, error) ||
                     ((is_weighed || select_reads_values(operand)) &&
                      !check_weights_were_read(operand->graph, error)))) {
        return false;
    }
    if (is_weighed && operand_is_complex(operand)) {
        return refuse_complex(parameter->name, error);
    }
    return !is_read || check_is_numeric(operand, parameter->name, error);
}

static bool check_select(const Operand *operand, Error *error) {
    Select select = operand->select;
    if (select.kind == SELECT_EXPRESSION) {
        return check_select_expression(operand, error);
    }
    if (select.kind == SELECT_VALUE && operand_value_type(operand).record) {
        return fail(error, STATUS_INVALID,
                    "`select`: these values are records, so it needs an expression, such as "
                    "{\"expr\": \"x.%s > 0\"}",
                    operand->graph->record->fields[0].name);
    }
    bool orders = select.kind == SELECT_VALUE && comparison_needs_order(select.comparison);
    if (orders && (operand_is_complex(operand) || type_is_complex(select.bound.type))) {
        return refuse_complex("select", error);
    }
    return true;
}

static bool check_argument(OperationCall call, const Parameter *parameter, Error *error) {
    const void *argument = call_argument(call, parameter);
    if (parameter->kind == PARAMETER_INTEGER) {
        int64_t integer = *(const int64_t *)argument;
        return integer == NOT_GIVEN || check_range(parameter, (double)integer, error);
    }
    if (parameter->kind == PARAMETER_REAL) {
        return check_range(parameter, *(const double *)argument, error);
    }
    if (parameter->kind == PARAMETER_TYPE) {
        return check_type(call.operation, parameter, *(const Type *)argument, error);
    }
    return !parameter_is_operand(parameter) ||
           ((!call_is_on_graph(call) || check_algorithm_operand(call, parameter, error)) &&
            check_diagonal(argument, parameter->name, error) && check_select(argument, error));
}

bool call_check(OperationCall call, Error *error) {
    const Operation *operation = call.operation;
    FOR_EACH_PARAMETER (parameter, operation) {
        if (!check_argument(call, parameter, error)) {
            return false;
        }
    }
    return !operation->check || operation->check(call.parameters, error);
}
