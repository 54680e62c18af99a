/* Refusing a job that its operators and its operands' types make impossible. */
#include "engine/linear/record.h"
#include "engine/linear/typing.h"

/* y = A x has one column, which has no id. */
static bool check_column_has_id(const LinearJob *job, const Typing *typing, Error *error) {
    return !typing->gives_ids || job->operation == &OP_MXM ||
           semiring_reads(typing->semiring) != READS_J ||
           fail(error, STATUS_INVALID,
                "`semiring`: %s_%s computes with positions in id order, so it needs an integer "
                "`type`",
                monoid_title(job->semiring.monoid), binary_title(job->semiring.multiply));
}

static bool check_fill(const LinearJob *job, const Typing *typing, Error *error) {
    if (job->mode != MODE_UNION) {
        return !job->fill.is_given ||
               fail(error, STATUS_INVALID, "`fill` is for \"mode\": \"union\"");
    }
    return job->fill.is_given || check_union_needs_no_fill(typing, error);
}

static bool check_keep(const LinearJob *job, const Typing *typing, Error *error) {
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
    return (!job_is_product(job) || check_is_matrix(&job->a, "a", error)) &&
           (job->operation != &OP_MXM || check_is_matrix(&job->b, "b", error));
}

/* A copy computes nothing, so it may move labels. */
static bool check_values_read(const LinearJob *job, Error *error) {
    const char *second = job->operation == &OP_SPMV ? "x" : "b";
    return job->operation == &OP_COPY ||
           ((!linear_reads_a(job) || check_is_numeric(&job->a, "a", error)) &&
            (!linear_reads_b(job) || check_is_numeric(&job->b, second, error)));
}

bool linear_check(const void *parameters, Error *error) {
    const LinearJob *job = parameters;
    Typing typing;
    return check_shapes(job, error) && job_typing(job, &typing, error) &&
           check_column_has_id(job, &typing, error) &&
           check_monoid_laws(&typing, "semiring.monoid", error) &&
           check_fill(job, &typing, error) && check_keep(job, &typing, error) &&
           check_values_read(job, error);
}
