#include "engine/call/foresight.h"

Foresight foresee_scalar(Type type) {
    return (Foresight){.kind = RESULT_SCALAR, .type = {.type = type}};
}

Foresight foresee_vector(Ids *ids, Type type) {
    return (Foresight){.kind = RESULT_VECTOR,
                       .type = {.type = type},
                       .extent = {FORMAT_FULL, 1, ids->count, ids->count},
                       .col_ids = ids};
}

Foresight foresee_like(const Operand *operand, ValueType type) {
    Foresight like = {.kind = operand_is_vector(operand) ? RESULT_VECTOR : RESULT_MATRIX,
                      .type = type,
                      .extent = operand_extent(operand, (double)operand->literal.count)};
    if (operand->graph) {
        like.row_ids = operand_row_ids(operand);
        like.col_ids = operand_col_ids(operand);
    }
    return like;
}

Foresight foresee_operand(const Operand *operand) {
    Foresight same = foresee_like(operand, graph_value_type(operand->graph));
    same.labels = operand->graph->labels;
    return same;
}
