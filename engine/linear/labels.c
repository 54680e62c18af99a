#include "engine/linear/labels.h"

static Ids *labels_read(const LinearJob *job, const Operand *operand) {
    return job_reads_values(job, operand) ? operand_labels(operand) : NULL;
}

static bool reads_labels(const LinearJob *job, const Operand *operand) {
    return job_reads_values(job, operand) && operand_is_labelled(operand);
}

static bool only_chooses(const Typing *typing) {
    Gives gives = multiply_traits(typing->semiring.multiply).gives;
    return (gives == GIVES_OPERAND || gives == GIVES_EXTREME) &&
           monoid_traits(typing->semiring.monoid).sums == SUMS_CHOICE;
}

bool check_labels(const LinearJob *job, const Typing *typing, Error *error) {
    const char *second = job->operation == &OP_SPMV ? "x" : "b";
    Ids *of_a = labels_read(job, &job->a);
    Ids *of_b = labels_read(job, &job->b);
    if (of_a && of_b && !typing_function(typing) && !ids_equal(of_a, of_b)) {
        return fail(error, STATUS_MISMATCH,
                    "the values of `a` and of `%s` are ids of graphs with different vertices",
                    second);
    }
    bool in_a = reads_labels(job, &job->a);
    bool in_b = reads_labels(job, &job->b);
    bool reads_nothing_else =
        in_a == job_reads_values(job, &job->a) && in_b == job_reads_values(job, &job->b);
    bool gives_number = job->reduce == REDUCE_SCALAR || job->to != SUM_NONE;
    bool keeps_meaning = multiply_is_comparison(typing->semiring.multiply) ||
                         (only_chooses(typing) && !gives_number);
    if (reads_nothing_else && keeps_meaning && job->type.type == TYPE_AUTO && !job->fill.is_given) {
        return true;
    }
    return (!in_a || check_is_numeric(&job->a, "a", error)) &&
           (!in_b || check_is_numeric(&job->b, second, error));
}

Ids *inherited_labels(const LinearJob *job, const Typing *typing) {
    Ids *labels = labels_read(job, &job->a);
    labels = labels ? labels : labels_read(job, &job->b);
    if (typing->record) {
        return record_has_vertices(typing->record) ? labels : NULL;
    }
    bool reads_any = reads_labels(job, &job->a) || reads_labels(job, &job->b);
    return reads_any && only_chooses(typing) ? labels : NULL;
}

Ids *likely_labels(const LinearJob *job, const Function *function, const Foresight *result) {
    const Graph *graphs[] = {job->a.graph, job->b.graph};
    PositionIds at = entry_position_ids(result->row_ids, result->col_ids);
    return record_has_vertices(function->output.record) ? likely_vertex_ids(function, at, graphs)
                                                        : NULL;
}

bool match_entry_fields(Run *run, const LinearJob *job, const Function *function,
                        const Frame *frame, Matrix **a, Matrix **b, Ids **labels) {
    const Graph *graphs[] = {job->a.graph, job->b.graph};
    Matrix **matrices[] = {a, b};
    PositionIds at = entry_position_ids(frame->row_ids, frame->col_ids);
    return check_vertex_sources(function, at, "operator", &run->error) &&
           match_vertex_fields(run, function, at, job->mode == MODE_UNION, graphs, matrices,
                               labels);
}

bool match_labels(Run *run, const LinearJob *job, const Typing *typing, const Frame *frame,
                  Matrix **a, Matrix **b, Ids **labels) {
    if (typing_function(typing)) {
        return match_entry_fields(run, job, typing_function(typing), frame, a, b, labels);
    }
    *labels = ids_retain(inherited_labels(job, typing));
    return true;
}
