#include "engine/linear/positions.h"

#include "engine/linear/labels.h"

PositionIds product_position_ids(const LinearJob *job) {
    PositionIds at = {product_row_ids(job), operand_col_ids(&job->a), NULL};
    if (job->operation == &OP_MXM) {
        at.k = named_side(at.k, operand_row_ids(&job->b));
        at.j = job->b.as == AS_DIAGONAL ? named_side(operand_col_ids(&job->b), at.k)
                                        : operand_col_ids(&job->b);
        at.j = operand_is_vector(&job->mask) ? at.j : named_side(at.j, operand_col_ids(&job->mask));
    }
    return at;
}

Ids *product_labels(const LinearJob *job, const Typing *typing) {
    PositionIds at = product_position_ids(job);
    if (typing->gives_ids) {
        int reads = semiring_reads(typing->semiring);
        return reads == READS_K ? at.k : reads == READS_I ? at.i : at.j;
    }
    const Graph *graphs[] = {job->a.graph, job->b.graph};
    return typing_function(typing) && record_has_vertices(typing->record)
               ? likely_vertex_ids(&typing->own_multiply, at, graphs)
               : inherited_labels(job, typing);
}
