/* Refusing a job that its operators and its operands' types make impossible. */
#include "engine/linear/labels.h"
#include "engine/linear/positions.h"
#include "engine/linear/record.h"
#include "engine/linear/union_typing.h"

static bool check_ids_can_be_given(const LinearJob *job, const Typing *typing, Error *error) {
    const Ids *ids = product_labels(job, typing);
    if (!ids) {
        return fail(error, STATUS_INVALID,
                    "`semiring`: %s_%s computes with positions in id order, so it needs an integer "
                    "`type`",
                    monoid_title(job->semiring.monoid), binary_title(job->semiring.multiply));
    }
    return job->reduce != REDUCE_SCALAR || ids->kind != IDS_TEXT ||
           fail(error, STATUS_INVALID,
                "`reduce` gives a number, and these ids are text; give \"type\": \"int64\" for a "
                "position in id order");
}

static bool check_product(const LinearJob *job, const Typing *typing, Error *error) {
    if (typing->record && job->reduce == REDUCE_SCALAR) {
        return fail(error, STATUS_INVALID,
                    "\"reduce\": \"scalar\" gives a number, and these values are records");
    }
    return (!typing->gives_ids || check_ids_can_be_given(job, typing, error)) &&
           (!typing->record ||
            check_vertex_sources(&typing->own_multiply, product_position_ids(job), "semiring",
                                 error)) &&
           check_monoid_laws(typing, "semiring.monoid", error);
}

bool check_fill(const LinearJob *job, const Typing *typing, Error *error) {
    if (job->mode != MODE_UNION) {
        return !job->fill.is_given ||
               fail(error, STATUS_INVALID, "`fill` is for \"mode\": \"union\"");
    }
    return job->fill.is_given || check_union_needs_no_fill(typing, error);
}

bool check_keep(const LinearJob *job, const Typing *typing, Error *error) {
    if (job->keep.count == 0) {
        return true;
    }
    if (job->reduce != REDUCE_NONE) {
        return fail(error, STATUS_INVALID,
                    "`keep_per_row` and `reduce` do not go together; `store` the kept entries, "
                    "and reduce those");
    }
    if (typing->record) {
        return fail(error, STATUS_INVALID, "`keep_per_row` needs real numbers, not records");
    }
    return !type_is_complex(typing->output) || refuse_complex("keep_per_row", error);
}

static bool check_is_matrix(const Operand *operand, const char *field, Error *error) {
    return !operand_is_vector(operand) ||
           fail(error, STATUS_MISMATCH, "`%s` must be a graph, not a vector", field);
}

static bool check_shapes(const LinearJob *job, Error *error) {
    return check_is_matrix(&job->a, "a", error) &&
           (job->operation != &OP_MXM || check_is_matrix(&job->b, "b", error));
}

bool linear_check(const void *parameters, Error *error) {
    const LinearJob *job = parameters;
    Typing typing;
    return check_shapes(job, error) && job_typing(job, &typing, error) &&
           check_product(job, &typing, error) && check_keep(job, &typing, error) &&
           check_labels(job, &typing, error) && check_into(job, error);
}
