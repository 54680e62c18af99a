/* Refusing a job that its operators and its operands' types make impossible. */
#include "engine/linear/record.h"
#include "engine/linear/typing.h"

static bool check_positions(const LinearJob *job, Error *error) {
    const char *name = MULTIPLY_NAMES[job->semiring.multiply];
    Monoid monoid = job->semiring.monoid;
    if (!job_is_product(job)) {
        return fail(error, STATUS_INVALID, "`operator`: %s is for mxm and spmv", name);
    }
    bool has_ids = job->operation == &OP_MXM || semiring_reads(job->semiring) != READS_J;
    bool gives_ids = has_ids && !monoid_is_arithmetic(monoid) && !monoid_is_logical(monoid);
    return (job->type == TYPE_AUTO ? gives_ids : type_kind(job->type) == TYPE_KIND_INTEGER) ||
           fail(error, STATUS_INVALID,
                "`semiring`: %s_%s computes with positions in id order, so it needs an integer "
                "`type`",
                MONOID_NAMES[monoid], name);
}

static bool check_fill(const LinearJob *job, Error *error) {
    if (job->fill.is_given && job->mode != MODE_UNION) {
        return fail(error, STATUS_INVALID, "`fill` is for \"mode\": \"union\"");
    }
    Multiply multiply = job->semiring.multiply;
    return job->mode != MODE_UNION || job->fill.is_given || !multiply_is_comparison(multiply) ||
           fail(error, STATUS_INVALID,
                "a union with %s needs `fill`: what an absent entry of `a` and of `b` is, such as "
                "[0, 0]",
                MULTIPLY_NAMES[multiply]);
}

static bool check_keep(const LinearJob *job, Error *error) {
    if (job->keep.count == 0) {
        return true;
    }
    if (job->reduce != REDUCE_NONE) {
        return fail(error, STATUS_INVALID,
                    "`keep_per_row` and `reduce` do not go together; `store` the kept entries, "
                    "and reduce those");
    }
    return !type_is_complex(job_typing(job).output) || refuse_complex("keep_per_row", error);
}

static bool check_is_matrix(const Operand *operand, const char *field, Error *error) {
    return !operand_is_vector(operand) ||
           fail(error, STATUS_MISMATCH, "`%s` must be a graph, not a vector", field);
}

static bool check_algebra(const LinearJob *job, Error *error) {
    if ((job_is_product(job) && !check_is_matrix(&job->a, "a", error)) ||
        (job->operation == &OP_MXM && !check_is_matrix(&job->b, "b", error))) {
        return false;
    }
    if (multiply_is_positional(job->semiring.multiply)) {
        return check_positions(job, error);
    }
    Typing typing = job_typing(job);
    if (type_is_complex(typing.input) && semiring_needs_order(typing.semiring)) {
        return refuse_complex(job->operation == &OP_EWISE ? "operator" : "semiring", error);
    }
    return check_fill(job, error);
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
    return check_algebra(job, error) && check_keep(job, error) && check_values_read(job, error);
}
