/* An operand's `select` by an expression. The outcome is not cached, since `args` may change. */
#include "engine/call/operand.h"
#include "engine/call/vertex_fields.h"
#include "engine/ops/distributed.h"

static bool compile_select(const Operand *operand, ValueType values, Function *function,
                           Error *error) {
    ExpressionScope scope = {.offers = READS_X | READS_I | READS_J,
                             .x = values,
                             .arguments = operand->arguments,
                             .type = TYPE_AUTO,
                             .output = {TYPE_BOOL, NULL}};
    return expression_compile(operand->test, &scope, function, error);
}

bool check_select_expression(const Operand *operand, Error *error) {
    Function function;
    return compile_select(operand, operand_value_type(operand), &function, error) &&
           (!(function.reads & READS_X) || function.x.record ||
            check_is_numeric(operand, "select", error));
}

void list_select_needs(const Operand *operand, NeedVisitor visitor) {
    Function function;
    Error ignored = {0};
    if (operand->select.kind == SELECT_EXPRESSION &&
        compile_select(operand, operand_value_type(operand), &function, &ignored)) {
        need_map(visitor, &function);
    }
}

/* A vertex field that may meet i or j must count along the same ids. */
static Matrix *tested_values(Run *run, const Graph *graph, const Function *function,
                             Matrix *matrix) {
    SCOPED_MATRIX *values = matrix_retain(matrix);
    SCOPED_IDS *labels = NULL;
    if (graph && function->reads & READS_POSITION &&
        !match_vertex_fields(run, function, entry_position_ids(graph->row_ids, graph->col_ids),
                             false, (const Graph *[]){graph, NULL}, (Matrix * *[]){&values, NULL},
                             &labels)) {
        return NULL;
    }
    return matrix_retain(values);
}

Matrix *select_by_expression(Run *run, const Operand *operand, Matrix *matrix) {
    Function function;
    bool is_vector = !operand->graph || graph_is_vector(operand->graph);
    if (!matrix || !compile_select(operand, operand_value_type(operand), &function, &run->error)) {
        return NULL;
    }
    Matrix *part = matrix_part(matrix);
    SCOPED_MATRIX *values = tested_values(run, operand->graph, &function, part);
    SCOPED_MATRIX *passes = matrix_map(run, (Mapping){&function, values, NULL, is_vector});
    bool is_symmetric = matrix->symmetric && !(function.reads & READS_POSITION);
    if (matrix->distribution) {
        SCOPED_MATRIX *kept = matrix_where(run, part, passes);
        return matrix_distribute(run, kept, &matrix->distribution->cuts, is_symmetric);
    }
    if (passes && is_symmetric) {
        passes->symmetric = true;
    }
    return matrix_where(run, matrix, passes);
}
