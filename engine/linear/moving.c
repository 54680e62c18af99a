#include "engine/linear/moving.h"

#include "engine/call/id_values.h"
#include "engine/linear/labels.h"

bool type_moved(const LinearJob *job, Typing *typing, Error *error) {
    OperatorUse use = {.field = "a",
                       .x = values_of_operand(&job->a),
                       .y.stored.type = TYPE_AUTO,
                       .type = job->type};
    return type_copy(&use, typing, error);
}

Ids *moved_labels(const LinearJob *job) {
    return job->type.type == TYPE_AUTO || job->type.record ? operand_labels(&job->a) : NULL;
}

Foresight foresee_moved(const LinearJob *job, const Operand *shape) {
    Typing typing;
    Error ignored = {0};
    bool is_typed = type_moved(job, &typing, &ignored);
    Foresight moved =
        foresee_like(shape, is_typed ? typing_value_type(&typing) : (ValueType){TYPE_FP64, NULL});
    moved.labels = moved_labels(job);
    return moved;
}

bool answer_with_moved(Run *run, const LinearJob *job, const Frame *frame, Matrix *values,
                       const Typing *typing, Result *result) {
    SCOPED_MATRIX *typed = matrix_cast(run, values, typing->output);
    if (!frame_answer(run, frame, typed, typing->record, moved_labels(job), result)) {
        return false;
    }
    const Graph *source = job->a.graph;
    if (source) {
        graph_set_fill(result->whole, fill_as_type(source, typing->output));
    }
    if (source && job->type.type == TYPE_AUTO && job->index.kind == OPERAND_NONE &&
        report_has_flag(&source->load, LABELS_FACT)) {
        report_flag(&result->whole->load, LABELS_FACT, true);
    }
    return true;
}

static bool check_index(const LinearJob *job, Named whole, Error *error) {
    if (job->rows.kind != OPERAND_NONE || job->cols.kind != OPERAND_NONE) {
        return fail(error, STATUS_INVALID, "`index` does not go with `rows` or `cols`");
    }
    if (!operand_is_vector(whole.operand) || !operand_is_vector(&job->a)) {
        return fail(error, STATUS_MISMATCH, "`index` is for vectors, and `%s` is a graph",
                    operand_is_vector(&job->a) ? whole.field : "a");
    }
    Type type = operand_value_type(&job->index).type;
    bool is_empty = job->index.kind == OPERAND_LITERAL && job->index.literal.count == 0;
    return type_kind(type) == TYPE_KIND_INTEGER || is_empty ||
           fail(error, STATUS_MISMATCH, "`index` must hold ids, and its values are %s",
                TYPE_NAMES[type]);
}

bool check_choice(const LinearJob *job, Named whole, Error *error) {
    if (job->index.kind != OPERAND_NONE) {
        return check_index(job, whole, error);
    }
    return job->cols.kind == OPERAND_NONE || !operand_is_vector(whole.operand) ||
           fail(error, STATUS_MISMATCH, "`%s` is a vector, so its ids are chosen by `rows`",
                whole.field);
}

bool find_region(Run *run, const OperationInput *input, const Frame *frame, WriteRegion *region) {
    const LinearJob *job = input->parameters;
    if (!frame->row_ids) {
        return operand_members(run, &job->rows, "rows", frame->col_ids, input->missing,
                               &region->cols);
    }
    return operand_members(run, &job->rows, "rows", frame->row_ids, input->missing,
                           &region->rows) &&
           operand_members(run, &job->cols, "cols", frame->col_ids, input->missing, &region->cols);
}

Matrix *index_positions(Run *run, const OperationInput *input, const Frame *frame, Ids *targets) {
    const LinearJob *job = input->parameters;
    SCOPED_MATRIX *ids = frame_operand(run, frame, (Named){&job->index, "index"},
                                       operand_value_type(&job->index).type, true);
    return positions_of_ids(run, ids, operand_labels(&job->index), targets, input->missing,
                            "index");
}
