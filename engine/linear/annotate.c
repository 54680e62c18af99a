/* What a stored result inherits from its operands. */
#include "engine/linear/record.h"

/* Users and items may happen to have the same ids, so ids alone do not tell the sides apart. */
static bool has_two_sides(const Operand *operand) {
    return operand_is_bipartite(operand) &&
           ids_equal(operand->graph->row_ids, operand->graph->col_ids);
}

static bool keeps_two_sides(const LinearJob *job) {
    if (has_two_sides(&job->into)) {
        return true;
    }
    if (job->operation == &OP_EWISE && !operand_is_vector(&job->a) && !operand_is_vector(&job->b)) {
        return (has_two_sides(&job->a) && operand_is_bipartite(&job->b)) ||
               (operand_is_bipartite(&job->a) && has_two_sides(&job->b));
    }
    if (job->operation == &OP_KRONECKER) {
        return has_two_sides(&job->a) || has_two_sides(&job->b);
    }
    return has_two_sides(&job->a) != has_two_sides(&job->b);
}

static bool is_directed_graph(const Operand *operand) {
    return operand->graph && !graph_is_vector(operand->graph) && operand->graph->directed;
}

static void inherit_unread_numbers(const LinearJob *job, Graph *stored) {
    bool is_copy = (job->operation == &OP_COPY || job->operation == &OP_EXTRACT) &&
                   job->a.kind == OPERAND_STORED;
    const LoadFact *column = is_copy ? report_find(&job->a.graph->load, UNREAD_NUMBERS_FACT) : NULL;
    if (column && job->type.type == TYPE_AUTO) {
        report_text(&stored->load, UNREAD_NUMBERS_FACT, column->text);
    }
}

void linear_annotate(const void *parameters, Graph *stored) {
    const LinearJob *job = parameters;
    /* What comes of a directed graph is directed, even if it happens to be symmetric. */
    stored->directed = stored->directed || is_directed_graph(&job->into) ||
                       is_directed_graph(operand_is_vector(&job->a) ? &job->b : &job->a);
    if (!graph_is_vector(stored) && keeps_two_sides(job)) {
        stored->directed = true;
        report_flag(&stored->load, "bipartite", true);
    }
    inherit_unread_numbers(job, stored);
}
