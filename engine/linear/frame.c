#include "engine/linear/frame.h"

#include <stdio.h>

static bool has_own_ids(const Operand *operand) {
    return operand->kind == OPERAND_STORED ? operand->graph->col_ids != NULL
                                           : operand->literal.ids != NULL;
}

/* Leaves *ids NULL for a number, or an array that is matched by position. */
static bool own_vector_ids(Run *run, const Operand *operand, Ids **ids) {
    if (operand->kind == OPERAND_STORED) {
        *ids = ids_retain(operand->graph->col_ids);
    } else if (operand->kind == OPERAND_LITERAL && operand->literal.ids) {
        *ids = ids_from_list(run, (IdList){operand->literal.ids, operand->literal.count});
        return *ids != NULL;
    }
    return true;
}

typedef struct {
    Named left;
    Named right;
    bool must_meet;
} Meeting;

static Ids *joined_ids(Run *run, const Meeting *meeting, const char *side, Ids *left, Ids *right) {
    if (left == right) {
        return ids_retain(left);
    }
    char left_name[48];
    char right_name[48];
    (void)snprintf(left_name, sizeof left_name, "the %s of `%s`", side, meeting->left.field);
    (void)snprintf(right_name, sizeof right_name, "the %s of `%s`", side, meeting->right.field);
    bool fit = meeting->must_meet ? check_joinable(run, left, right, left_name, right_name)
                                  : check_same_range(run, left, right, left_name, right_name);
    return fit ? aligned_union(run, left, right) : NULL;
}

/* Arrays with no ids of their own are numbered from 0, as they are exported. */
static Ids *positional_ids(Run *run, const Operand *left, const Operand *right) {
    const Operand *array = left->kind == OPERAND_NUMBER ? right : left;
    if (array->kind == OPERAND_STORED || array->kind == OPERAND_LITERAL) {
        uint64_t length =
            array->kind == OPERAND_STORED ? array->graph->matrix->cols : array->literal.count;
        return ids_range(run, 0, (uint32_t)length, false);
    }
    fail(&run->error, STATUS_INVALID, "a number alone has no vertices; name a vector or a graph");
    return NULL;
}

static Ids *vector_ids(Run *run, const Meeting *meeting) {
    const Operand *a = meeting->left.operand;
    const Operand *b = meeting->right.operand;
    SCOPED_IDS *left = NULL;
    SCOPED_IDS *right = NULL;
    if (!own_vector_ids(run, a, &left) || (b != a && !own_vector_ids(run, b, &right))) {
        return NULL;
    }
    if (left && right) {
        return joined_ids(run, meeting, "ids", left, right);
    }
    return left || right ? ids_retain(left ? left : right) : positional_ids(run, a, b);
}

bool frame_of_both(Run *run, Named left, Named right, bool must_meet, Frame *frame) {
    const Operand *a = left.operand;
    const Operand *b = right.operand;
    if (operand_is_vector(a) != operand_is_vector(b)) {
        return fail(&run->error, STATUS_MISMATCH, "`%s` and `%s` must be two graphs or two vectors",
                    left.field, right.field);
    }
    frame->has_ids = has_own_ids(a) || has_own_ids(b);
    frame->is_bipartite = operand_is_bipartite(a);
    /* Only between two kinds of vertices do ids with nothing in common hint at a mistake. */
    Meeting meeting = {left, right, must_meet && (frame->is_bipartite || operand_is_bipartite(b))};
    if (operand_is_vector(a)) {
        frame->col_ids = vector_ids(run, &meeting);
        return frame->col_ids != NULL;
    }
    frame->row_ids = joined_ids(run, &meeting, "rows", operand_row_ids(a), operand_row_ids(b));
    if (frame->row_ids) {
        frame->col_ids =
            joined_ids(run, &meeting, "columns", operand_col_ids(a), operand_col_ids(b));
    }
    return frame->col_ids != NULL;
}

bool frame_of(Run *run, Named only, Frame *frame) {
    return frame_of_both(run, only, only, false, frame);
}

bool frame_of_sides(Run *run, Named down, Named along, Frame *frame) {
    SCOPED_IDS *rows = vector_ids(run, &(Meeting){down, down, false});
    SCOPED_IDS *cols = rows ? vector_ids(run, &(Meeting){along, along, false}) : NULL;
    if (!cols) {
        return false;
    }
    frame->row_ids =
        has_own_ids(down.operand) ? ids_retain(rows) : ids_by_position(run, rows->count);
    frame->col_ids =
        has_own_ids(along.operand) ? ids_retain(cols) : ids_range(run, 0, cols->count, true);
    frame->has_ids = true;
    frame->is_bipartite =
        frame->row_ids && frame->col_ids && !ids_equal(frame->row_ids, frame->col_ids);
    return frame->row_ids && frame->col_ids;
}

Matrix *frame_operand(Run *run, const Frame *frame, Named named, Type written, bool is_read) {
    if (!frame->row_ids) {
        return operand_vector(run, named.operand, named.field, frame->col_ids, written);
    }
    SCOPED_LABELLED oriented = operand_oriented(run, named.operand, is_read);
    return match_by_id(run, oriented, frame->row_ids, frame->col_ids, false, named.field);
}

bool frame_mask(Run *run, const Frame *frame, const Operand *mask, Matrix **pattern) {
    /* The result's ids are only those that the operands happen to have, so a mask may know more. */
    bool is_strict = frame->is_bipartite || operand_is_bipartite(mask) || !frame->has_ids;
    return operand_mask(run, mask, frame->row_ids, frame->col_ids, is_strict, pattern);
}

bool frame_answer(Run *run, const Frame *frame, Matrix *matrix, const RecordType *record,
                  Ids *labels, Result *result) {
    result->whole = graph_wrap(run, matrix, frame->row_ids, frame->has_ids ? frame->col_ids : NULL);
    if (!result->whole) {
        return false;
    }
    result->whole->labels = ids_retain(labels);
    return graph_set_record(run, result->whole, record);
}
