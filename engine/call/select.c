/* An operand's `select` by an expression. The outcome is not cached, since `args` may change. */
#include "engine/call/operand.h"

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

Matrix *select_by_expression(Run *run, const Operand *operand, Matrix *matrix) {
    Function function;
    bool is_vector = !operand->graph || graph_is_vector(operand->graph);
    if (!matrix || !compile_select(operand, operand_value_type(operand), &function, &run->error)) {
        return NULL;
    }
    SCOPED_MATRIX *passes = matrix_map(run, (Mapping){&function, matrix, NULL, is_vector});
    if (passes && matrix->symmetric && !(function.reads & READS_POSITION)) {
        passes->symmetric = true;
    }
    return matrix_where(run, matrix, passes);
}
