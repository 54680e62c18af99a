#include "engine/linear/sums.h"

#include "engine/algebra/arithmetic.h"
#include "engine/linear/exact.h"

bool type_sum(const LinearJob *job, OperandValues values, Typing *typing, Error *error) {
    /* A comparison's `type` is its operands'. What it gives is counted. */
    bool counts = job->operation == &OP_EWISE && values.stored.type == TYPE_BOOL &&
                  job->type.type != TYPE_BOOL;
    OperatorUse use = {.field = "monoid",
                       .x = values,
                       .y.stored.type = TYPE_AUTO,
                       .type = counts ? (ValueType){TYPE_AUTO, NULL} : job->type,
                       .arguments = job->args};
    return type_monoid(job->semiring.monoid, &use, typing, error);
}

bool check_sum(const LinearJob *job, bool is_vector, const Typing *typing, Error *error) {
    if (is_vector && job->to != SUM_SCALAR) {
        return fail(error, STATUS_MISMATCH, "a vector has no %s; it is reduced to `scalar`",
                    job->to == SUM_ROWS ? "rows" : "columns");
    }
    if (typing->record && job->to == SUM_SCALAR) {
        return fail(error, STATUS_INVALID,
                    "a single `value` is a number, and these are records; `apply` an expression "
                    "that reads a field first");
    }
    return check_monoid_laws(typing, "monoid", error);
}

Foresight foresee_sum(const LinearJob *job, Foresight values, const Typing *typing) {
    if (job->to == SUM_SCALAR) {
        return foresee_scalar(typing->output);
    }
    bool by_row = job->to == SUM_ROWS;
    double length = by_row ? values.extent.rows : values.extent.cols;
    return (Foresight){
        .kind = RESULT_VECTOR,
        .type = typing_value_type(typing),
        .extent = {FORMAT_FULL, 1, length, fmin(length, values.extent.entries)},
        .col_ids = by_row ? values.row_ids : values.col_ids,
        .labels = values.labels,
    };
}

static Scalar empty_sum(const Typing *typing) {
    Semiring semiring = typing->semiring;
    if (semiring.monoid == MONOID_OWN) {
        return typing->record ? scalar_int64(0) : semiring.own_monoid->identity;
    }
    return scalar_empty_sum(semiring.monoid, typing->output);
}

/* A sum that may wrap is refused only if the mask lets it through. */
static Matrix *masked_row_sums(Run *run, Matrix *rows, const Typing *typing, Mask mask) {
    if (mask.pattern && typing->is_checked) {
        Filter allowed = {.pattern = mask.pattern, .complement = mask.complement, .by_row = true};
        SCOPED_MATRIX *chosen = matrix_filter(run, rows, &allowed);
        return exact_sum_rows(run, chosen, typing);
    }
    SCOPED_MATRIX *sums = exact_sum_rows(run, rows, typing);
    return matrix_mask(run, sums, mask);
}

bool answer_with_sum(Run *run, const LinearJob *job, const Frame *frame, Matrix *values,
                     const Typing *typing, const Operand *mask, Ids *labels, Result *result) {
    if (job->to == SUM_SCALAR) {
        Scalar sum = {0};
        bool is_summed = exact_sum(run, values, typing, &sum);
        result_add_scalar(result, "value", sum);
        return is_summed;
    }
    bool by_row = job->to == SUM_ROWS;
    Frame side = {NULL, by_row ? frame->row_ids : frame->col_ids, true, frame->is_bipartite};
    SCOPED_MATRIX *allowed = NULL;
    if (!frame_mask(run, &side, mask, &allowed)) {
        return false;
    }
    SCOPED_MATRIX *rows = by_row ? matrix_retain(values) : matrix_transpose(run, values);
    SCOPED_MATRIX *sums = masked_row_sums(run, rows, typing, (Mask){allowed, mask->complement});
    if (!frame_answer(run, &side, sums, typing->record, labels, result)) {
        return false;
    }
    graph_set_fill(result->whole, labels ? scalar_int64(0) : empty_sum(typing));
    return true;
}

const char *sum_number_hint(const void *parameters) {
    const LinearJob *job = parameters;
    if (job->to != SUM_SCALAR) {
        return NULL;
    }
    return job->operation == &OP_EWISE ? "leave out `reduce`" : "reduce `to` rows or cols";
}
